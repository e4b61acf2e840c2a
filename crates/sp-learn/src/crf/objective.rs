//! The smooth part of the CRF's objective.

use sp_core::{Error, Result, Weights, kernels};

use crate::oracles::{Oracles, mean};
use crate::solver::penalty;

/// The preconditioner comes from a quarter of the examples, or from this many.
const LEAST_SAMPLE: usize = 2000;
/// Only features whose curvature is well above the penalty's are slowed down.
const FISHER_SHARE: f64 = 0.1;
/// Past this mean square, a feature is large rather than common, and the full inverse is right.
const LARGE_SQUARE: f64 = 10.0;

/// Weights, with the value and gradient of the smooth part there.
#[derive(Clone, Default)]
pub(super) struct Point {
    pub weights: Vec<f64>,
    pub value: f64,
    pub gradient: Vec<f64>,
}

pub(super) struct Objective<'o, 'a> {
    pub oracles: &'o mut Oracles<'a>,
    pub lambda: f64,
}

impl Objective<'_, '_> {
    /// Brings `point` up to date with its weights. Where numbers overflow, the value is +∞, so that
    /// a line search steps back.
    pub(super) fn evaluate(&mut self, point: &mut Point) -> Result<()> {
        let Point { weights, value, gradient } = point;
        gradient.resize(weights.len(), 0.0);
        *value = match self.oracles.gradient(weights, gradient) {
            Err(Error::NonFinite { .. }) => f64::INFINITY,
            loss => loss? + penalty(self.lambda, weights),
        };
        kernels::axpy(gradient, self.lambda, weights);
        if !(*value + kernels::dot(gradient, gradient)).is_finite() {
            *value = f64::INFINITY;
        }
        Ok(())
    }

    /// A preconditioner that evens out rare and common, small and large features. It estimates the
    /// Hessian's diagonal from squared gradients (the empirical Fisher information), and takes the
    /// inverse square root: features overlap so much that the full inverse overshoots.
    pub(super) fn inverse_diagonal(&mut self, weights: &[f64]) -> Result<Vec<f32>> {
        let (mut examples, workers) = (self.oracles.shuffled(), self.oracles.workers);
        examples.truncate((examples.len() / 4).max(LEAST_SAMPLE.div_ceil(workers.count())));
        examples.sort_unstable();
        let mut squares = vec![0.0; weights.len()];
        for batch in examples.chunks(self.oracles.offline_batch()) {
            // A direction includes its importance, which the mean of squares must hold only once.
            let importances = Vec::from_iter(batch.iter().map(|&at| self.oracles.importances[at]));
            let answers = self.oracles.ask(Weights::new(weights), batch)?;
            for (answer, importance) in answers.iter().zip(importances) {
                answer
                    .direction
                    .iter()
                    .for_each(|(feature, value)| squares[feature] += value * value / importance);
            }
        }
        workers.sum(&mut squares)?;
        let [count] = workers.total([examples.len() as f64])?;
        squares.iter_mut().for_each(|square| *square /= count);
        let typical = FISHER_SHARE * mean(&squares);
        let floor = if self.lambda > 0.0 { self.lambda } else { (0.01 * typical).max(1e-30) };
        let inverse = |square: &f64| {
            let stiffness =
                (1.0 + FISHER_SHARE * square / floor) * (square / LARGE_SQUARE).max(1.0);
            stiffness.sqrt().recip().max(1e-30) as f32
        };
        Ok(squares.iter().map(inverse).collect())
    }
}
