//! The structured perceptron with Polyak averaging (Collins, 2002).
//! One oracle call an example; an update costs as much as the features that it touches.

use std::borrow::Borrow;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use sp_core::{Example, Model, Result, Weights};

use crate::job::positive;
use crate::parallel::{Scratch, mean, surrogate_losses};
use crate::sparse::Accumulator;
use crate::training_loop::{Pass, Solution, Solver, train};
use crate::{Fit, Job};

/// The structured perceptron: after each mistake, move towards the gold's features and away from
/// the prediction's. It stops after a pass without mistakes.
///
/// Its surrogate loss is the best output's lead over the gold.
#[derive(Debug, Clone, PartialEq)]
pub struct Perceptron {
    step_size: f64,
    averaged: bool,
    max_passes: usize,
    pub(crate) seed: u64,
}

impl Default for Perceptron {
    fn default() -> Self {
        Self { step_size: 1.0, averaged: true, max_passes: 20, seed: 0 }
    }
}

impl Perceptron {
    /// Step size 1, averaging, at most 20 passes, seed 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// Scales every update, and with it the weights and scores.
    pub fn step_size(self, step_size: f64) -> Self {
        Self { step_size, ..self }
    }

    /// Whether to return the mean of the weights after each example, or the last weights.
    pub fn averaged(self, averaged: bool) -> Self {
        Self { averaged, ..self }
    }

    /// The most passes over the examples.
    pub fn max_passes(self, max_passes: usize) -> Self {
        Self { max_passes, ..self }
    }

    /// Seeds the order of the examples.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Trains `model` on `examples`.
    pub fn fit<M: Model>(&self, model: &M, examples: &[Example<M>]) -> Result<Fit> {
        self.run(&Job::new(model, examples))
    }

    pub(crate) fn check(&self) -> Result<()> {
        positive("the step size", self.step_size).map(drop)
    }

    /// Trains on `job`.
    pub fn run<M: Model>(&self, job: &Job<M>) -> Result<Fit> {
        job.check()?;
        self.check()?;
        let dim = job.model.dim();
        let mut solver = Updates {
            options: self,
            job,
            weights: vec![0.0; dim],
            dated_updates: vec![0.0; dim],
            steps: 0,
            order: (0..job.examples.len()).collect(),
            rng: Xoshiro256PlusPlus::seed_from_u64(self.seed),
            scratch: Scratch::default(),
            difference: Accumulator::new(dim),
        };
        train(&mut solver, job, self.max_passes)
    }
}

struct Updates<'a, M: Model> {
    options: &'a Perceptron,
    job: &'a Job<'a, M>,
    weights: Vec<f64>,
    /// Σ (steps before the update) × update. The mean of all weights so far is
    /// `weights − dated_updates / steps`, so averaging never touches an idle weight.
    dated_updates: Vec<f64>,
    steps: u64,
    order: Vec<usize>,
    rng: Xoshiro256PlusPlus,
    scratch: Scratch<M>,
    difference: Accumulator,
}

impl<M: Model> Updates<'_, M> {
    /// Returns whether the prediction was a mistake.
    fn step(&mut self, (x, gold): &Example<M>) -> Result<bool> {
        let model = self.job.model;
        let Scratch { workspace, output } = &mut self.scratch;
        model.predict(Weights::new(&self.weights), x, workspace, output)?;
        // An output that the loss cannot tell from the best feasible one is no mistake.
        let mistake = model.loss(x, gold, output) > model.loss(x, gold, gold.borrow());
        if mistake {
            model.feature_difference(x, gold.borrow(), output, workspace, &mut self.difference);
            let nonnegative = model.nonnegative();
            self.difference.drain(|feature, value| {
                let mut update = self.options.step_size * value;
                if nonnegative.contains(&feature) {
                    update = update.max(-self.weights[feature]);
                }
                self.weights[feature] += update;
                self.dated_updates[feature] += self.steps as f64 * update;
            });
        }
        self.steps += 1;
        Ok(mistake)
    }

    fn result(&self) -> Vec<f64> {
        let mut weights = self.weights.clone();
        if self.options.averaged && self.steps > 0 {
            for (weight, dated) in weights.iter_mut().zip(&self.dated_updates) {
                *weight -= dated / self.steps as f64;
            }
            // A mean of non-negative numbers, but for rounding.
            for weight in &mut weights[self.job.model.nonnegative()] {
                *weight = weight.max(0.0);
            }
        }
        weights
    }
}

impl<M: Model> Solver for Updates<'_, M> {
    fn pass(&mut self) -> Result<Pass> {
        self.order.shuffle(&mut self.rng);
        let mut mistakes = 0;
        for position in 0..self.order.len() {
            mistakes += usize::from(self.step(self.job.examples[self.order[position]])?);
        }
        Ok(Pass {
            oracle_calls: self.order.len() as u64,
            converged: mistakes == 0,
            status: format!("{mistakes} of {} examples wrong", self.order.len()),
        })
    }

    fn solution(&mut self) -> Result<Solution> {
        let (model, weights) = (self.job.model, self.result());
        let (slacks, quality) = surrogate_losses(self.job, |scratch, example| {
            let weights = Weights::new(&weights);
            let quality =
                model.predict(weights, &example.0, &mut scratch.workspace, &mut scratch.output)?;
            Ok((scratch.lead_over_gold(model, weights, example), quality))
        })?;
        Ok(Solution { objective: mean(&slacks), weights, slacks, lower_bound: None, quality })
    }
}
