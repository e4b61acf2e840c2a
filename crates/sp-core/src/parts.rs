//! Outputs as sets of parts: the oracle's side, and the features' side.

use std::ops::Range;

use crate::{Quality, Result, Sink, Weights};

/// The shape of one problem (a 3 × 4 matching, a chain of 9 labels), with its oracle.
pub trait Structure {
    /// One way to choose parts.
    type Output: Clone + Default + PartialEq + Send + Sync;
    /// Buffers that one thread reuses from call to call. Results never depend on their contents.
    type Workspace: Default + Send;

    /// The length of a slice of scores.
    fn num_parts(&self) -> usize;

    /// Calls `visit(part, amount)` for the parts of `y`. A tied part is visited once per use, and
    /// a flow reports its amount.
    fn parts(&self, y: &Self::Output, visit: impl FnMut(usize, f64));

    /// Overwrites `y` with the output of highest score. A score of −∞ forbids its part.
    fn maximize(
        &self,
        scores: &[f64],
        workspace: &mut Self::Workspace,
        y: &mut Self::Output,
    ) -> Result<Quality>;

    /// [`Self::maximize`] for a single call.
    fn best(&self, scores: &[f64]) -> Result<Self::Output> {
        let mut y = Self::Output::default();
        self.maximize(scores, &mut Self::Workspace::default(), &mut y)?;
        Ok(y)
    }

    /// The sum of the scores of `y`'s parts.
    fn score(&self, scores: &[f64], y: &Self::Output) -> f64 {
        let mut sum = 0.0;
        self.parts(y, |part, amount| sum += amount * scores[part]);
        sum
    }
}

/// The features of each part of an input's structure.
pub trait PartFeatures: Sync {
    /// What is given.
    type Input: Sync;
    /// The kind of structure that answers it.
    type Structure: Structure;

    /// The number of weights.
    fn dim(&self) -> usize;

    /// The weights that must never be negative.
    fn nonnegative(&self) -> Range<usize> {
        0..0
    }

    /// The shape of this input's outputs.
    fn structure<'a>(&'a self, x: &'a Self::Input) -> &'a Self::Structure;

    /// Adds one part's features to `out`.
    fn features(&self, x: &Self::Input, part: usize, out: &mut impl Sink);

    /// Overwrites `scores` with each part's score.
    ///
    /// This is the hot loop: override it with row kernels, and test them against the default.
    fn scores(&self, weights: Weights, x: &Self::Input, scores: &mut [f64]) {
        for (part, score) in scores.iter_mut().enumerate() {
            let mut dot = weights.dot();
            self.features(x, part, &mut dot);
            *score = dot.value();
        }
    }
}
