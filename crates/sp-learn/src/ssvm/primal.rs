//! The structured SVM's objective at given weights: one oracle call an example, on all cores.

use std::borrow::Borrow;

use sp_core::{Error, MaxMargin, Result, Weights, kernels};

use crate::Job;
use crate::parallel::{mean, surrogate_losses};
use crate::training_loop::Solution;

pub(super) fn evaluate<M: MaxMargin>(
    job: &Job<M>,
    lambda: f64,
    weights: Vec<f64>,
) -> Result<Solution> {
    let model = job.model;
    let (slacks, quality) = surrogate_losses(job, |scratch, example| {
        let ((x, gold), weights) = (example, Weights::new(&weights));
        let quality =
            model.most_violated(weights, x, gold, &mut scratch.workspace, &mut scratch.output)?;
        let hinge =
            model.loss(x, gold, &scratch.output) + scratch.lead_over_gold(model, weights, example);
        if !hinge.is_finite() {
            return Err(Error::Diverged);
        }
        // An inexact oracle may do worse than the gold output itself.
        Ok((hinge.max(model.loss(x, gold, gold.borrow())), quality))
    })?;
    let objective = lambda / 2.0 * kernels::dot(&weights, &weights) + mean(&slacks);
    Ok(Solution { weights, slacks, objective, lower_bound: None, quality })
}
