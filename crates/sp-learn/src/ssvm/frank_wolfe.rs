//! Block-coordinate Frank–Wolfe on the structured SVM's dual (Lacoste-Julien et al., 2013).
//! One oracle call a step; the step size has a closed form, so there is nothing to tune.

use std::borrow::Borrow;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use sp_core::{Error, MaxMargin, Result, Weights, kernels};

use super::dual_weights::DualWeights;
use super::working_set::WorkingSet;
use super::{Tolerance, primal};
use crate::Job;
use crate::parallel::{Scratch, mean};
use crate::sparse::Accumulator;
use crate::training_loop::{Pass, Solution, Solver};

/// Sweeps over the cached answers after each pass of the oracle.
const MAX_CACHED_SWEEPS: usize = 3;

pub(super) struct FrankWolfe<'a, M: MaxMargin> {
    job: &'a Job<'a, M>,
    tolerance: Tolerance,
    lambda: f64,
    weights: DualWeights,
    blocks: Vec<WorkingSet>,
    /// Each block's gap at its last visit.
    gaps: Vec<f64>,
    /// The objective at the present weights, if it has been measured.
    measured: Option<Solution>,
    order: Vec<usize>,
    rng: Xoshiro256PlusPlus,
    scratch: Scratch<M>,
    accumulator: Accumulator,
}

impl<'a, M: MaxMargin> FrankWolfe<'a, M> {
    /// Starts at λ = ∞, where zero weights are optimal.
    pub fn new(job: &'a Job<'a, M>, tolerance: Tolerance, seed: u64) -> Self {
        let (model, examples) = (job.model, &job.examples);
        let gold_losses = examples.iter().map(|(x, gold)| model.loss(x, gold, gold.borrow()));
        Self {
            job,
            tolerance,
            lambda: f64::INFINITY,
            weights: DualWeights::zero(model.dim(), model.nonnegative()),
            blocks: gold_losses.map(WorkingSet::new).collect(),
            gaps: vec![0.0; examples.len()],
            measured: None,
            order: (0..examples.len()).collect(),
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            scratch: Scratch::default(),
            accumulator: Accumulator::new(model.dim()),
        }
    }

    /// Keeps the cached answers, and when λ falls, the weights too.
    pub fn set_lambda(&mut self, lambda: f64) {
        if lambda < self.lambda {
            self.blocks.iter_mut().for_each(|block| block.shrink(lambda / self.lambda));
        } else {
            self.weights.scale(self.lambda / lambda);
        }
        self.lambda = lambda;
        self.measured = None;
    }

    fn rate(&self) -> f64 {
        1.0 / (self.lambda * self.blocks.len() as f64)
    }

    fn dual(&self) -> f64 {
        let loss: f64 = self.blocks.iter().map(WorkingSet::expected_loss).sum();
        let weights = self.weights.get();
        loss / self.blocks.len() as f64 - self.lambda / 2.0 * kernels::dot(weights, weights)
    }

    fn oracle_pass(&mut self) -> Result<()> {
        let (model, rate) = (self.job.model, self.rate());
        self.order.shuffle(&mut self.rng);
        for &index in &self.order {
            let (x, gold) = self.job.examples[index];
            let Scratch { workspace, output } = &mut self.scratch;
            model.most_violated(Weights::new(self.weights.get()), x, gold, workspace, output)?;
            model.feature_difference(x, gold.borrow(), output, workspace, &mut self.accumulator);
            let direction = self.accumulator.take();
            if !direction.squared_norm().is_finite() {
                return Err(Error::Diverged);
            }
            let answer = Some((direction, model.loss(x, gold, output)));
            self.gaps[index] =
                self.blocks[index].improve(answer, &mut self.weights, rate, &mut self.accumulator);
        }
        Ok(())
    }

    /// Returns the mean gap that the cached answers show.
    fn cached_sweep(&mut self) -> f64 {
        let rate = self.rate();
        self.order.shuffle(&mut self.rng);
        let improve = |&index: &usize| {
            self.blocks[index].improve(None, &mut self.weights, rate, &mut self.accumulator)
        };
        self.order.iter().map(improve).sum::<f64>() / self.order.len() as f64
    }
}

impl<M: MaxMargin> Solver for FrankWolfe<'_, M> {
    fn pass(&mut self) -> Result<Pass> {
        self.measured = None;
        self.oracle_pass()?;
        // These gaps belong to weights that have since moved, so they only say when to measure.
        let mut gap = mean(&self.gaps);
        for _ in 0..MAX_CACHED_SWEEPS {
            if self.cached_sweep() < 0.25 * gap {
                break;
            }
        }
        let dual = self.dual();
        if !(dual + gap).is_finite() {
            return Err(Error::Diverged);
        }
        let mut converged = false;
        if gap <= 1.5 * self.tolerance.allowed_gap(dual + gap) {
            let solution = self.solution()?;
            gap = solution.objective - dual;
            converged = gap <= self.tolerance.allowed_gap(solution.objective);
            self.measured = Some(solution);
        }
        let status = format!("lower bound {dual:.5}, gap {gap:.2e}");
        Ok(Pass { oracle_calls: self.order.len() as u64, converged, status })
    }

    fn solution(&mut self) -> Result<Solution> {
        if let Some(solution) = self.measured.take() {
            return Ok(solution);
        }
        let solution = primal::evaluate(self.job, self.lambda, self.weights.get().to_vec())?;
        Ok(Solution { lower_bound: Some(self.dual()), ..solution })
    }
}
