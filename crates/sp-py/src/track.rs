//! Tracking. Boxes come as the text of MOTChallenge's files, so that both are read alike.

use std::collections::HashMap;

use pyo3::prelude::*;
use sp_core::Progress;
use sp_io::Input;
use sp_tasks::track::{
    Benchmark, Boxes, EvalOptions, ReadOptions, ScoreScale, Sequence, TrackBox, Tracker,
    TrackerBuilder,
};

use crate::error::Result;
use crate::job::Runner;
use crate::model::Model;
use crate::options::{Options, choose, set};

const BOXES: [(&str, Boxes); 2] = [("sizes", Boxes::Sizes), ("corners", Boxes::Corners)];
const SCALES: [(&str, ScoreScale); 2] = [("model", ScoreScale::Model), ("own", ScoreScale::Own)];
const BENCHMARKS: [(&str, Benchmark); 4] = [
    ("mot15", Benchmark::Mot15),
    ("mot16", Benchmark::Mot17),
    ("mot17", Benchmark::Mot17),
    ("mot20", Benchmark::Mot20),
];

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    max_gap: Option<u32>,
    false_price: Option<f64>,
    switch_price: Option<f64>,
    smooth: bool,
    boxes: Option<String>,
    benchmark: Option<String>,
    ignore_classes: bool,
    frame_step: Option<u32>,
    score_scale: Option<String>,
    allow_mismatch: bool,
}

impl Settings {
    fn reading(&self) -> Result<ReadOptions> {
        let boxes = self.boxes.as_ref().map(|name| choose("boxes", name, &BOXES));
        let benchmark = self.benchmark.as_ref().map(|name| choose("benchmark", name, &BENCHMARKS));
        let options = ReadOptions::default().ignore_classes(self.ignore_classes);
        let options = set(options, boxes.transpose()?, ReadOptions::boxes);
        Ok(set(options, benchmark.transpose()?, ReadOptions::benchmark))
    }

    fn tracker(&self, model: &Model) -> Result<Tracker> {
        let scale = self.score_scale.as_ref().map(|name| choose("score_scale", name, &SCALES));
        let tracker = set(model.tracker()?.clone(), self.frame_step, Tracker::frame_step);
        Ok(set(tracker, scale.transpose()?, Tracker::score_scale))
    }
}

/// Each video's detections and its tracks.
fn read(
    videos: &[(String, String)],
    options: ReadOptions,
    progress: &dyn Progress,
) -> sp_io::Result<Vec<Sequence>> {
    let video = |(place, (detections, truth)): (usize, &(String, String))| {
        progress.proceed()?;
        let [x, y] = ["X", "y"].map(|name| format!("{name}[{place}]"));
        options.read_sequence(&x, Input::text(&x, detections), Input::text(&y, truth))
    };
    videos.iter().enumerate().map(video).collect()
}

#[pyfunction]
pub fn fit_track(
    py: Python,
    videos: Vec<(String, String)>,
    settings: Settings,
    options: Options,
) -> Result<Model> {
    let mut builder =
        set(Tracker::builder().smooth(settings.smooth), settings.max_gap, TrackerBuilder::max_gap);
    builder = set(builder, settings.false_price, TrackerBuilder::false_price);
    builder = set(builder, settings.switch_price, TrackerBuilder::switch_price);
    let (builder, reading) = (builder.allow_mismatch(settings.allow_mismatch), settings.reading()?);
    options.fit(py, |training, progress| builder.fit(&read(&videos, reading, progress)?, training))
}

#[pyfunction]
pub fn predict_track(
    py: Python,
    model: &Model,
    videos: Vec<String>,
    settings: Settings,
    runner: Runner,
) -> Result<Vec<Vec<[f64; 6]>>> {
    let (tracker, reading) = (settings.tracker(model)?, settings.reading()?);
    let row = |TrackBox { frame, id, rect, .. }: TrackBox| {
        [frame.into(), id as f64, rect.left, rect.top, rect.width, rect.height]
    };
    runner.run(py, |progress| {
        let rows = |(place, text): (usize, &String)| {
            let name = format!("X[{place}]");
            let detections = reading.read_detections(Input::text(&name, text))?;
            Ok(tracker.track_video(&name, &detections, progress)?.into_iter().map(row).collect())
        };
        videos.iter().enumerate().map(rows).collect()
    })
}

#[pyfunction]
pub fn score_track(
    py: Python,
    model: &Model,
    videos: Vec<(String, String)>,
    settings: Settings,
    runner: Runner,
) -> Result<HashMap<&'static str, f64>> {
    let (tracker, reading) = (settings.tracker(model)?, settings.reading()?);
    let options = EvalOptions::default().allow_mismatch(settings.allow_mismatch);
    let options = set(options, settings.frame_step, EvalOptions::frame_step);
    let all = runner.run(py, |progress| {
        let found = tracker.evaluate(&read(&videos, reading, progress)?, &options, progress)?;
        found.warnings.iter().for_each(|warning| progress.warn(warning));
        Ok(found.pooled)
    })?;
    Ok([
        ("mota", all.mota()),
        ("idf1", all.idf1()),
        ("hota", all.hota()),
        ("switches", all.switches() as f64),
    ]
    .into())
}
