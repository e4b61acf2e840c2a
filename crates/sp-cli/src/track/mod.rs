//! `sp track`.

mod demo;
mod eval;
mod predict;
mod train;

use clap::Subcommand;
use sp_io::{ModelFile, Result};
use sp_tasks::track::Tracker;

pub use self::demo::demo;
use crate::Failure;
use crate::inspect::Contents;

#[derive(Subcommand)]
pub enum Command {
    /// Train a tracker on sequences of detections with their right tracks
    Train(Box<train::Train>),
    /// Link each sequence's detections into tracks, in MOTChallenge's form
    Predict(predict::Predict),
    /// Score predicted tracks against the right ones: mota, idf1, hota and switches
    Eval(eval::Eval),
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        match self {
            Self::Train(train) => train.run(),
            Self::Predict(predict) => Ok(predict.run()?),
            Self::Eval(eval) => Ok(eval.run()?),
        }
    }
}

pub fn describe(file: &ModelFile) -> Result<Contents> {
    Ok(contents(&Tracker::from_model_file(file)?))
}

fn contents(tracker: &Tracker) -> Contents {
    Contents { settings: tracker.describe(), weights: tracker.named_weights() }
}
