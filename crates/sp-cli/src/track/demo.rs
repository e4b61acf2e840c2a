use sp_io::{Output, Result};
use sp_tasks::Training;
use sp_tasks::track::{Scores, TrackBox, Tracker, demo};

const FRAMES: u32 = 200;
const COLUMNS: usize = 70;

pub fn demo(out: &mut Output) -> Result<()> {
    let train = [0, 1].map(|seed| demo::sequence(seed, FRAMES));
    writeln!(
        out,
        "Tracking: people cross a square, and a detector misses some and imagines others"
    )?;
    writeln!(out, "Training a structured SVM on {} generated videos.\n", train.len())?;
    out.flush()?;
    let tracker = Tracker::builder().fit(&train, Training::new())?;

    let mut scores = Vec::new();
    for video in [2, 3].map(|seed| demo::sequence(seed, FRAMES)) {
        let boxes = tracker.track(&video.detections)?;
        if scores.is_empty() {
            writeln!(
                out,
                "frame  a letter for each track, in lower case where the detector missed it"
            )?;
            (1..=60)
                .step_by(5)
                .try_for_each(|frame| writeln!(out, "{frame:5}  |{}|", sketch(&boxes, frame)))?;
        }
        scores.push((video.name, Scores::of(&video.truth, &boxes)?));
    }
    writeln!(out, "\nOn {} videos that it has not seen:", scores.len())?;
    super::eval::print(out, &scores)?;
    writeln!(out, "\nWith your own detections:")?;
    writeln!(out, "  sp track train annotated --model my.model")?;
    writeln!(out, "  sp track predict new --model my.model --out tracks --svg pictures")
}

fn sketch(boxes: &[TrackBox], frame: u32) -> String {
    let mut row = [' '; COLUMNS];
    for found in boxes.iter().filter(|found| found.frame == frame) {
        let first = if found.detection.is_some() { b'A' } else { b'a' };
        let column = ((found.rect.left + found.rect.width / 2.0) / 12.0) as usize;
        row[column.min(COLUMNS - 1)] = char::from(first + ((found.id - 1) % 26) as u8);
    }
    row.iter().collect()
}
