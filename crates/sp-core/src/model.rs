//! All that learners see, and all that a problem of the user's own implements.

use std::borrow::Borrow;
use std::ops::Range;

use crate::{Quality, Result, Sink, Weights};

/// An input with its right answer.
pub type Example<M> = (<M as Model>::Input, <M as Model>::Gold);

/// A linear scoring of outputs, `score(x, y) = w · φ(x, y)`, with a way to find the best one.
pub trait Model: Sync {
    /// What is given.
    type Input: Sync;
    /// What is predicted.
    type Output: Clone + Default + PartialEq + Send + Sync;
    /// The right answer; often just [`Self::Output`].
    ///
    /// An annotation may lie outside the output space (one word linked to three) or leave parts
    /// open. Then the loss reads all of it, and it lends the nearest feasible output, whose
    /// features the learners move towards.
    type Gold: Borrow<Self::Output> + Sync;
    /// Buffers that one thread reuses from call to call. Results never depend on their contents.
    type Workspace: Default + Send;

    /// The number of weights.
    fn dim(&self) -> usize;

    /// The weights that must never be negative, for example to keep an oracle exact.
    fn nonnegative(&self) -> Range<usize> {
        0..0
    }

    /// Adds `φ(x, y)` to `out`.
    fn joint_feature(&self, x: &Self::Input, y: &Self::Output, out: &mut impl Sink);

    /// Adds `φ(x, a) − φ(x, b)` to `out`. Override it to skip what the two outputs share.
    fn feature_difference(
        &self,
        x: &Self::Input,
        a: &Self::Output,
        b: &Self::Output,
        _workspace: &mut Self::Workspace,
        out: &mut impl Sink,
    ) {
        self.joint_feature(x, a, out);
        self.joint_feature(x, b, &mut out.scaled(-1.0));
    }

    /// What answering `y` costs. Never negative.
    fn loss(&self, x: &Self::Input, gold: &Self::Gold, y: &Self::Output) -> f64;

    /// Overwrites `y` with the output of highest score.
    fn predict(
        &self,
        weights: Weights,
        x: &Self::Input,
        workspace: &mut Self::Workspace,
        y: &mut Self::Output,
    ) -> Result<Quality>;
}

/// A model that can add the loss to its search, as the structured SVM needs.
pub trait MaxMargin: Model {
    /// Overwrites `y` with the output of highest score plus [`Model::loss`].
    fn most_violated(
        &self,
        weights: Weights,
        x: &Self::Input,
        gold: &Self::Gold,
        workspace: &mut Self::Workspace,
        y: &mut Self::Output,
    ) -> Result<Quality>;
}
