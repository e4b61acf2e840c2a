use std::path::PathBuf;

use clap::Args;
use sp_tasks::track::{ReadOptions, Tracker, TrackerBuilder, input_files, read_sequences};

use super::eval::figures;
use super::options::{BenchmarkOption, BoxesOption};
use crate::Failure;
use crate::html::Reviewed;
use crate::options::{TextOptions, moderate};
use crate::training::{TrainOptions, set};
use crate::verbs::Verb;

/// Train a tracker on sequences of detections with their right tracks
#[derive(Args)]
pub struct Train {
    /// A folder with SEQUENCE/det/det.txt and SEQUENCE/gt/gt.txt, or one sequence's folder
    #[arg(value_name = "DIR")]
    sequences: PathBuf,
    /// Held-out sequences, on which lambda is chosen
    #[arg(long, value_name = "DIR")]
    dev: Option<PathBuf>,
    /// The most frames in a row that a track may go unseen [default: from the training videos' gaps]
    #[arg(long, value_name = "FRAMES", value_parser = clap::value_parser!(u32).range(0..=1000))]
    max_gap: Option<u32>,
    /// What a false box costs, where a missed one costs 1 [default: 1]
    #[arg(long, value_name = "P", value_parser = moderate)]
    false_price: Option<f64>,
    /// What an identity switch costs, times the root of the shorter tracklet's length [default: 8]
    #[arg(long, value_name = "P", value_parser = moderate)]
    switch_price: Option<f64>,
    /// Keep the detector's boxes as they are
    #[arg(long)]
    no_smoothing: bool,
    #[command(flatten)]
    boxes: BoxesOption,
    #[command(flatten)]
    benchmark: BenchmarkOption,
    /// Take the detections' classes, in column 8, as one
    #[arg(long)]
    ignore_classes: bool,
    /// Train on detections even if they seem to be in other units or frames than the ground truth
    #[arg(long)]
    allow_mismatch: bool,
    #[command(flatten)]
    text: TextOptions,
    #[command(flatten)]
    options: TrainOptions,
}

impl Verb for Train {
    fn run(self) -> Result<(), Failure> {
        let inputs = [&self.sequences].into_iter().chain(&self.dev).flat_map(input_files);
        let session = self.options.prepare(&Vec::from_iter(inputs))?;
        let mut reading = ReadOptions::from(self.text.encoding).ignore_classes(self.ignore_classes);
        reading = set(reading, self.boxes.given(), ReadOptions::boxes);
        reading = set(reading, self.benchmark.given(), ReadOptions::benchmark);
        let read = |folder| read_sequences(folder, reading);
        let (sequences, dev) = (read(&self.sequences)?, self.dev.as_ref().map(read).transpose()?);
        let mut builder = set(Tracker::builder(), dev.as_deref(), TrackerBuilder::dev)
            .smooth(!self.no_smoothing)
            .allow_mismatch(self.allow_mismatch);
        builder = set(builder, self.max_gap, TrackerBuilder::max_gap);
        builder = set(builder, self.false_price, TrackerBuilder::false_price);
        builder = set(builder, self.switch_price, TrackerBuilder::switch_price);
        let tracker = builder.fit(&sequences, session.training())?;
        let review = || {
            let (scores, review) = tracker.review(dev.as_ref().unwrap_or(&sequences))?;
            Ok(Some(Reviewed::new(&figures(&scores), review).after_training(dev.is_some())))
        };
        Ok(session.finish(&tracker, review)?)
    }
}
