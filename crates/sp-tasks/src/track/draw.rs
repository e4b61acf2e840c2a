//! A picture of tracks.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use sp_io::{counted, escaped, visible};

use super::TrackBox;

const WIDTH: f64 = 900.0;
const PANEL_HEIGHT: f64 = 320.0;
const MARGIN: f64 = 30.0;
/// A line leaves out the points that are nearer than this to the last one drawn.
const LEAST_STEP: f64 = 2.0;
/// With more tracks than this, their ids show only under the pointer.
const MAX_LABELS: usize = 80;

/// An SVG picture with a line of its own colour for each track: above, the way of its centre
/// through the video's picture; below, its place from left to right as time passes.
///
/// It has no XML prologue, ids or style sheet, so an HTML page can embed it as it is.
pub fn draw(title: &str, boxes: &[TrackBox]) -> String {
    let mut boxes = Vec::from_iter(boxes.iter().filter(|found| found.rect.check().is_ok()));
    boxes.sort_by_key(|found| (found.id, found.frame));
    let tracks = Vec::from_iter(boxes.chunk_by(|a, b| a.id == b.id));
    let range = |sides: fn(&TrackBox) -> [f64; 2]| {
        let all = boxes.iter().map(|found| sides(found));
        let [least, most] = all.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or([0.0; 2]);
        (least, (most - least).max(1e-9))
    };
    let (left, width) = range(|found| [found.rect.left, found.rect.left + found.rect.width]);
    let (top, height) = range(|found| [found.rect.top, found.rect.top + found.rect.height]);
    let (first, frames) = range(|found| [found.frame.into(); 2]);
    let zoom = (WIDTH / width).min(PANEL_HEIGHT / height);
    let in_picture = |found: &TrackBox| {
        let [x, y] = found.rect.centre();
        [(WIDTH - zoom * width) / 2.0 + zoom * (x - left), zoom * (y - top)]
    };
    let in_time = |found: &TrackBox| {
        [
            WIDTH * (f64::from(found.frame) - first) / frames,
            PANEL_HEIGHT * (found.rect.centre()[0] - left) / width,
        ]
    };
    let heading = format!(
        "{}: {}, and their ways through the picture",
        escaped(&visible(title)),
        counted(tracks.len(), "track")
    );
    let below = format!(
        "Frames {first} to {:.0} across; the picture's left edge at the top",
        first + frames
    );

    format!(
        "{}{}{}</svg>\n",
        opening(),
        panel(MARGIN, &heading, &tracks, in_picture),
        panel(2.0 * MARGIN + PANEL_HEIGHT, &below, &tracks, in_time),
    )
}

fn opening() -> String {
    let [width, height] = [WIDTH + 2.0 * MARGIN, 2.0 * PANEL_HEIGHT + 3.0 * MARGIN];
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" \
         width=\"{width}\" font-family=\"sans-serif\" font-size=\"13\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n"
    )
}

/// Whether a file begins as [`draw`]'s pictures do. An editor that saves one writes it otherwise.
pub(super) fn is_own_drawing(path: &Path) -> bool {
    let expected = opening().into_bytes();
    let mut found = vec![0; expected.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut found)).is_ok() && found == expected
}

fn panel(
    top: f64,
    heading: &str,
    tracks: &[&[&TrackBox]],
    place: impl Fn(&TrackBox) -> [f64; 2],
) -> String {
    let mut svg = format!(
        "<g transform=\"translate({MARGIN} {top})\">\n<text y=\"-8\">{heading}</text>\n\
         <rect width=\"{WIDTH}\" height=\"{PANEL_HEIGHT}\" fill=\"none\" stroke=\"#bbb\"/>\n"
    );
    for track in tracks {
        let mut points = Vec::from_iter(track.iter().map(|found| place(found)));
        points.dedup_by(|next, last| (next[0] - last[0]).hypot(next[1] - last[1]) < LEAST_STEP);
        let [x, y] = points[0];
        let points = Vec::from_iter(points.iter().map(|[x, y]| format!("{x:.1},{y:.1}"))).join(" ");
        let (id, first, last) = (track[0].id, track[0].frame, track[track.len() - 1].frame);
        // Steps of the golden angle keep neighbouring ids far apart in hue.
        let colour = format!("hsl({}, 70%, 42%)", id.rem_euclid(360) * 137 % 360);
        svg += &format!(
            "<g fill=\"{colour}\"><title>track {id}, frames {first} to {last}</title>\
             <polyline points=\"{points}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"1.5\"/>\
             <circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"2.5\"/>"
        );
        if tracks.len() <= MAX_LABELS {
            svg += &format!(
                "<text x=\"{:.1}\" y=\"{:.1}\" font-size=\"10\">{id}</text>",
                x + 3.0,
                y - 3.0
            );
        }
        svg += "</g>\n";
    }
    svg + "</g>\n"
}
