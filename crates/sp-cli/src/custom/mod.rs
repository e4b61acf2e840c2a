//! `sp match`, `sp flow` and `sp graph`, which differ only in a few options.

mod demo;
mod eval;
mod kinds;
mod predict;
mod train;

use std::fmt::Display;
use std::io::Write;

use clap::Subcommand;
use sp_io::{ModelFile, Result};
use sp_tasks::custom::{Predictor, Task};

pub use self::demo::{flows, graphs, matchings};
use self::kinds::Kind;
pub use self::kinds::{FlowOptions, GraphOptions, MatchOptions};
use crate::Failure;
use crate::inspect::Contents;

#[derive(Subcommand)]
pub enum Command<K: Kind> {
    /// Train on problems with their answers, one JSON object a line
    #[command(after_help = sample::<K>())]
    Train(Box<train::Train<K>>),
    /// Print each problem's answer, one JSON object a line
    Predict(predict::Predict<K>),
    /// Score predicted answers against the right ones
    Eval(eval::Eval),
}

fn sample<K: Kind>() -> String {
    format!("A line of FILE:\n  {}", K::Task::SAMPLE)
}

impl<K: Kind> Command<K> {
    pub fn run(self) -> Result<(), Failure> {
        match self {
            Self::Train(train) => train.run(),
            Self::Predict(predict) => Ok(predict.run()?),
            Self::Eval(eval) => Ok(eval.run::<K::Task>()?),
        }
    }
}

pub fn describe<K: Kind>(file: &ModelFile) -> Result<Contents> {
    Ok(contents(&Predictor::<K::Task>::from_model_file(file)?))
}

fn contents(predictor: &Predictor<impl Task>) -> Contents {
    Contents { settings: predictor.describe(), weights: predictor.named_weights() }
}

/// Says on standard error which oracles were chosen, where there was a choice.
fn name_oracles<K: Kind>(oracles: impl Display) {
    let oracles = oracles.to_string();
    if K::CHOOSES_ORACLE && !oracles.is_empty() {
        // A note that cannot be shown is no reason to fail.
        let _ = writeln!(std::io::stderr(), "oracle: {oracles}");
    }
}
