//! Oracle calls on all cores, with results in the examples' order so that runs repeat.

use std::borrow::Borrow;

use rayon::prelude::*;
use sp_core::{Example, Model, Quality, Result, Weights};

use crate::Job;

/// The buffers of one thread.
pub(crate) struct Scratch<M: Model> {
    pub workspace: M::Workspace,
    pub output: M::Output,
}

impl<M: Model> Default for Scratch<M> {
    fn default() -> Self {
        Self { workspace: M::Workspace::default(), output: M::Output::default() }
    }
}

impl<M: Model> Scratch<M> {
    /// How far the score of `self.output` lies above the gold's.
    pub fn lead_over_gold(&mut self, model: &M, weights: Weights, (x, gold): &Example<M>) -> f64 {
        let mut lead = weights.dot();
        model.feature_difference(x, &self.output, gold.borrow(), &mut self.workspace, &mut lead);
        lead.value()
    }
}

/// Each example's surrogate loss, and the quality of their mean.
pub(crate) fn surrogate_losses<M: Model>(
    job: &Job<M>,
    surrogate: impl Fn(&mut Scratch<M>, &Example<M>) -> Result<(f64, Quality)> + Sync,
) -> Result<(Vec<f64>, Quality)> {
    let answers: Vec<_> = job
        .examples
        .par_iter()
        .map_init(Scratch::default, |scratch, example| surrogate(scratch, example))
        .collect::<Result<_>>()?;
    let quality = match answers.iter().fold(Quality::Exact, |sum, answer| sum.and(answer.1)) {
        Quality::Bounded { gap } => Quality::Bounded { gap: gap / answers.len() as f64 },
        quality => quality,
    };
    Ok((answers.into_iter().map(|(loss, _)| loss).collect(), quality))
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
