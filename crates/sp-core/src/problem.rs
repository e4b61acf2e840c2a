//! The short way to a model of one's own.

use crate::{MaxMargin, Model, Quality, Result, Sink, Weights};

/// Joint features, a loss and an argmax. Whatever has them is a [`Model`] and [`MaxMargin`], and so
/// has the perceptron, every solver of the structured SVM, and the perturbed argmax.
///
/// Implement [`Model`] itself for more: buffers to reuse, errors, sign constraints, partly known
/// outputs, or so many weights that a copy of them for each call would be felt.
pub trait Problem: Sync {
    /// What is given.
    type Input: Sync;
    /// What is predicted.
    type Output: Clone + Default + PartialEq + Send + Sync;

    /// The number of weights.
    fn dim(&self) -> usize;

    /// Adds `φ(x, y)` to `out`. The score of `y` is its dot product with the weights.
    fn features(&self, x: &Self::Input, y: &Self::Output, out: &mut impl Sink);

    /// What answering `y` costs when `gold` is right: zero for the gold, and never negative.
    fn loss(&self, x: &Self::Input, gold: &Self::Output, y: &Self::Output) -> f64;

    /// The output of highest score or, if there is a `gold`, of highest score plus [`Self::loss`].
    fn argmax(&self, weights: &[f64], x: &Self::Input, gold: Option<&Self::Output>)
    -> Self::Output;

    /// Override it with [`Quality::Heuristic`] if [`Self::argmax`] may miss the best output.
    fn quality(&self) -> Quality {
        Quality::Exact
    }
}

/// The weights with their scale applied, in `buffer` if need be.
fn plain<'a>(weights: Weights<'a>, buffer: &'a mut Vec<f64>) -> &'a [f64] {
    if weights.scale() == 1.0 {
        return weights.unscaled();
    }
    buffer.clear();
    buffer.extend(weights.unscaled().iter().map(|value| weights.scale() * value));
    buffer
}

impl<P: Problem> Model for P {
    type Input = P::Input;
    type Output = P::Output;
    type Gold = P::Output;
    type Workspace = Vec<f64>;

    fn dim(&self) -> usize {
        Problem::dim(self)
    }

    fn joint_feature(&self, x: &P::Input, y: &P::Output, out: &mut impl Sink) {
        self.features(x, y, out);
    }

    fn loss(&self, x: &P::Input, gold: &P::Output, y: &P::Output) -> f64 {
        Problem::loss(self, x, gold, y)
    }

    fn predict(
        &self,
        weights: Weights,
        x: &P::Input,
        buffer: &mut Vec<f64>,
        y: &mut P::Output,
    ) -> Result<Quality> {
        *y = self.argmax(plain(weights, buffer), x, None);
        Ok(self.quality())
    }
}

impl<P: Problem> MaxMargin for P {
    fn most_violated(
        &self,
        weights: Weights,
        x: &P::Input,
        gold: &P::Output,
        buffer: &mut Vec<f64>,
        y: &mut P::Output,
    ) -> Result<Quality> {
        *y = self.argmax(plain(weights, buffer), x, Some(gold));
        Ok(self.quality())
    }
}
