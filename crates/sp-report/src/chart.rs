//! Line plots.

use plotters::prelude::*;
use serde::Serialize;

use crate::scale::{Scale, short};

const SIZE: (u32, u32) = (480, 320);
/// Okabe and Ito's, which readers who are colour-blind can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
/// Lines with more points show no dots.
const MOST_DOTS: usize = 30;
/// Longer lines are thinned.
const MOST_POINTS: usize = 1000;

/// Named lines over one pair of axes. Points that an axis cannot show are left out.
#[derive(Debug, Clone, Serialize)]
#[must_use]
pub struct Chart {
    x: Axis,
    y: Axis,
    lines: Vec<Line>,
}

#[derive(Debug, Clone, Serialize)]
struct Axis {
    name: String,
    logarithmic: bool,
}

#[derive(Debug, Clone, Serialize)]
struct Line {
    name: String,
    points: Vec<(f64, f64)>,
}

impl Axis {
    fn shows(&self, value: f64) -> bool {
        value.abs() < 1e100 && (!self.logarithmic || value > 1e-100)
    }
}

impl Chart {
    /// An empty plot, with the names of its axes.
    pub fn new(x: &str, y: &str) -> Self {
        let [x, y] = [x, y].map(|name| Axis { name: sp_io::visible(name), logarithmic: false });
        Self { x, y, lines: Vec::new() }
    }

    /// Makes the horizontal axis logarithmic.
    pub fn log_x(mut self) -> Self {
        self.x.logarithmic = true;
        self
    }

    /// Makes the vertical axis logarithmic.
    pub fn log_y(mut self) -> Self {
        self.y.logarithmic = true;
        self
    }

    /// Adds a line through `points`, in their order.
    pub fn line(mut self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.lines.push(Line { name: name.into(), points: points.into_iter().collect() });
        self
    }

    /// The plot, and the colour and name of each line in it; `None` if it has no point.
    pub(crate) fn draw(&self) -> Option<(String, Vec<(String, &str)>)> {
        let lines = self.lines.iter().zip(COLOURS.iter().cycle());
        let lines = lines.map(|(line, colour)| (&*line.name, colour, self.shown(line)));
        let lines = Vec::from_iter(lines.filter(|line| !line.2.is_empty()));
        let points = || lines.iter().flat_map(|line| &line.2);
        points().next()?;
        let x = Scale::around(points().map(|point| point.0), self.x.logarithmic);
        let y = Scale::around(points().map(|point| point.1), self.y.logarithmic);

        let mut svg = String::new();
        let paint = |svg: &mut String| -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
            let area = SVGBackend::with_string(svg, SIZE).into_drawing_area();
            let mut plot = ChartBuilder::on(&area)
                .margin(12)
                .x_label_area_size(42)
                .y_label_area_size(72)
                .build_cartesian_2d(x, y)?;
            plot.configure_mesh()
                .light_line_style(TRANSPARENT)
                .bold_line_style(RGBColor(228, 232, 236))
                .label_style(("sans-serif", 15))
                .x_label_formatter(&|&value| short(value))
                .y_label_formatter(&|&value| short(value))
                .x_desc(&self.x.name)
                .y_desc(&self.y.name)
                .draw()?;
            for (_, colour, points) in &lines {
                let radius = if points.len() <= MOST_DOTS { 3 } else { 0 };
                let style = colour.filled().stroke_width(2);
                plot.draw_series(LineSeries::new(points.clone(), style).point_size(radius))?;
            }
            area.present()
        };
        paint(&mut svg).expect("a string takes any drawing");
        let key = |&(name, RGBColor(r, g, b), _): &(_, &RGBColor, _)| {
            (format!("#{r:02x}{g:02x}{b:02x}"), name)
        };
        Some((svg, lines.iter().map(key).collect()))
    }

    fn shown(&self, line: &Line) -> Vec<(f64, f64)> {
        let points = line.points.iter().filter(|(x, y)| self.x.shows(*x) && self.y.shows(*y));
        let points = Vec::from_iter(points.copied());
        // From the end, since the last point is the one that counts.
        let mut thinned =
            Vec::from_iter(points.iter().rev().step_by(points.len() / MOST_POINTS + 1).copied());
        thinned.reverse();
        thinned
    }
}
