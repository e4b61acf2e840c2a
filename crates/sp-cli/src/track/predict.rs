use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use sp_io::Result;
use sp_tasks::track::{Batch, ScoreScale, Tracker};

use super::options::BoxesOption;
use crate::Failure;
use crate::options::{TextOptions, ThreadsOption};
use crate::progress::Bar;
use crate::training::set;
use crate::verbs::Verb;

/// Link each sequence's detections into tracks, in MOTChallenge's form
#[derive(Args)]
pub struct Predict {
    /// A folder with SEQUENCE/det/det.txt or SEQUENCE.txt, one sequence's folder, or one file
    #[arg(value_name = "DIR|FILE")]
    sequences: PathBuf,
    /// The model file that `train` wrote
    #[arg(long, short, value_name = "FILE")]
    model: PathBuf,
    /// Write each sequence's tracks here, as SEQUENCE.txt; or one sequence's to FILE.txt [default: standard output]
    #[arg(long, short, value_name = "DIR", default_value = "-", hide_default_value = true)]
    out: PathBuf,
    /// Also draw each sequence's tracks, as SEQUENCE.svg
    #[arg(long, value_name = "DIR")]
    svg: Option<PathBuf>,
    /// Solve long videos in overlapping windows of this length [default: 1000]
    #[arg(long, value_name = "FRAMES", value_parser = clap::value_parser!(u32).range(1..))]
    window: Option<u32>,
    #[command(flatten)]
    boxes: BoxesOption,
    /// Take frames that lie so far apart as consecutive [default: measured]
    #[arg(long, value_name = "FRAMES", value_parser = clap::value_parser!(u32).range(1..))]
    frame_step: Option<u32>,
    /// What scores are ranked among [default: model, and scores on another scale are refused]
    #[arg(long, value_name = "SCALE", ignore_case = true)]
    score_scale: Option<ScaleName>,
    /// Take the classes of column 8 as one
    #[arg(long)]
    ignore_classes: bool,
    /// Also replace files of the folders that are no earlier results
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    text: TextOptions,
    #[command(flatten)]
    threads: ThreadsOption,
}

#[derive(Clone, Copy, ValueEnum)]
enum ScaleName {
    /// The scores in training
    Model,
    /// Those of the same video
    Own,
}

impl Verb for Predict {
    fn run(self) -> Result<(), Failure> {
        self.threads.apply()?;
        let scale = self.score_scale.map(|name| match name {
            ScaleName::Model => ScoreScale::Model,
            ScaleName::Own => ScoreScale::Own,
        });
        let mut tracker = set(Tracker::load(&self.model)?, self.window, Tracker::with_window);
        tracker = set(tracker, self.frame_step, Tracker::frame_step);
        tracker = set(tracker, scale, Tracker::score_scale);
        let bar = if self.out == Path::new("-") { Bar::warnings_only() } else { Bar::new() };
        let batch = Batch::new(self.sequences, self.out)
            .encoding(self.text.encoding)
            .ignore_classes(self.ignore_classes)
            .force(self.force);
        let batch = set(batch, self.boxes.given(), Batch::boxes);
        tracker.track_files(&set(batch, self.svg, Batch::drawings), &bar)?;
        Ok(())
    }
}
