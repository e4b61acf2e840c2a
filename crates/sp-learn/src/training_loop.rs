//! The one loop that owns stopping and progress. A solver only knows how to make a pass.

use std::time::Instant;

use sp_core::{Error, Model, Quality, Result};

use crate::{Fit, Job, Summary};

pub(crate) trait Solver {
    /// Goes over the examples once.
    fn pass(&mut self) -> Result<Pass>;

    /// The weights to return if training stops now, with their objective.
    fn solution(&mut self) -> Result<Solution>;
}

/// What one pass found.
pub(crate) struct Pass {
    pub oracle_calls: u64,
    pub converged: bool,
    /// For the progress line.
    pub status: String,
}

#[derive(Clone)]
pub(crate) struct Solution {
    pub weights: Vec<f64>,
    pub slacks: Vec<f64>,
    pub objective: f64,
    pub lower_bound: Option<f64>,
    /// How far `objective` may lie below its true value.
    pub quality: Quality,
}

pub(crate) fn train<M: Model>(
    solver: &mut impl Solver,
    job: &Job<M>,
    max_passes: usize,
) -> Result<Fit> {
    let start = Instant::now();
    let mut summary =
        Summary { weights: job.model.dim(), examples: job.examples.len(), ..Summary::default() };
    job.progress.stage("training", None);
    while !summary.converged && summary.passes < max_passes {
        let pass = solver.pass()?;
        summary.passes += 1;
        summary.oracle_calls += pass.oracle_calls;
        summary.converged = pass.converged;
        job.progress.status(&pass.status);
        job.progress.advance(1);
    }
    let Solution { weights, slacks, objective, lower_bound, quality } = solver.solution()?;
    if !objective.is_finite() {
        return Err(Error::Diverged);
    }
    let exact = quality == Quality::Exact;
    let seconds = start.elapsed().as_secs_f64();
    let summary = Summary { objective, lower_bound, exact, seconds, ..summary };
    Ok(Fit { weights, slacks, summary })
}
