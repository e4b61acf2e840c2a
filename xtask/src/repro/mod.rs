//! `cargo xtask repro`: seeded experiments on real data, whose figures must stay in their ranges.

pub mod align;
mod bayes;
mod classify;
mod infer;
mod markov;
mod planted;
mod segment;
pub mod tag;
mod track;

use anyhow::{Context, Result};

use crate::table::Table;
use crate::workspace::Workspace;

/// How much of an experiment to run.
#[derive(Clone, Copy, PartialEq)]
pub enum Size {
    Full,
    /// Under half a minute, even in a build for tests.
    Quick,
}

/// A named experiment. It fetches its own data, and gives its figures their ranges.
pub struct Experiment {
    pub name: &'static str,
    run: fn(&Workspace, Size) -> Result<Vec<Table>>,
}

pub const EXPERIMENTS: &[Experiment] = &[
    Experiment { name: "align", run: align::run },
    Experiment { name: "align-learners", run: align::each_learner },
    Experiment { name: "tag", run: tag::run },
    Experiment { name: "classify", run: classify::run },
    Experiment { name: "planted", run: planted::run },
    Experiment { name: "bayes", run: bayes::run },
    Experiment { name: "markov", run: markov::run },
    Experiment { name: "infer", run: infer::run },
    Experiment { name: "segment", run: segment::run },
    Experiment { name: "track", run: track::run },
];

/// Runs the experiments, and prints each one's tables as it ends.
pub fn run(workspace: &Workspace, experiments: &[&Experiment], size: Size) -> Result<Vec<Table>> {
    let mut tables = Vec::new();
    for experiment in experiments {
        for table in (experiment.run)(workspace, size).context(experiment.name)? {
            println!("{table}");
            tables.push(table);
        }
    }
    Ok(tables)
}
