//! Oracle calls on all cores. Each thread's share is fixed and sums run in order, so runs repeat.

use std::borrow::Borrow;
use std::ops::Range;
use std::sync::Mutex;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use sp_core::{Error, Model, Quality, Result, Weights, kernels};

use crate::Job;
use crate::oracle::{Answer, Completions, ModelOracle, Oracle};
use crate::sparse::SparseVector;
use crate::surrogate::Surrogate;

/// Fewer quick examples than this are not worth a thread.
const LEAST_SHARE: usize = 8;
/// Long vectors are shared among threads in pieces of this length.
pub(crate) const CHUNK: usize = 1 << 14;

/// All that a solver knows of its job.
pub(crate) struct Oracles<'a> {
    pub dim: usize,
    pub nonnegative: Range<usize>,
    /// Most examples take their oracle long; see [`Model::is_slow`].
    pub slow: bool,
    /// Some gold leaves part of its output unknown.
    pub has_unknowns: bool,
    /// The least surrogate loss that each example can have.
    pub floors: Vec<f64>,
    /// Those that only measure the objective are left out.
    pub calls: u64,
    pub seed: u64,
    piecewise_linear: bool,
    threads: Vec<Box<dyn Oracle + 'a>>,
    /// The gradients of all threads but the first.
    partial_sums: Vec<Vec<f64>>,
    answers: Vec<Answer>,
    measured: Option<(Vec<f64>, Losses)>,
}

/// Each example's surrogate loss.
#[derive(Clone)]
pub(crate) struct Losses {
    pub values: Vec<f64>,
    pub exact: bool,
}

impl Losses {
    pub fn mean(&self) -> f64 {
        mean(&self.values)
    }
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The examples of one thread.
fn share(thread: usize, threads: usize, examples: usize) -> Range<usize> {
    thread * examples / threads..(thread + 1) * examples / threads
}

impl<'a> Oracles<'a> {
    pub fn new<M: Model, S: Surrogate<M> + 'a>(
        job: &'a Job<'a, M>,
        surrogate: S,
        seed: u64,
    ) -> Result<Self> {
        job.check()?;
        let Job { model, examples, .. } = job;
        let slow = 2 * examples.iter().filter(|(x, _)| model.is_slow(x)).count() > examples.len();
        let shares = if slow { examples.len() } else { examples.len().div_ceil(LEAST_SHARE) };
        let has_unknowns = examples.iter().any(|(_, gold)| model.has_unknowns(gold));
        let golds = examples.iter().filter(|_| has_unknowns).map(|(_, gold)| gold.borrow());
        let completions = Completions::<M>::from_iter(golds.cloned().map(Mutex::new));
        let thread =
            |_| Box::new(ModelOracle::new(job, surrogate, completions.clone())) as Box<dyn Oracle>;
        Ok(Self {
            dim: model.dim(),
            nonnegative: model.nonnegative(),
            slow,
            has_unknowns,
            floors: examples.iter().map(|example| surrogate.floor(*model, example)).collect(),
            calls: 0,
            seed,
            piecewise_linear: S::PIECEWISE_LINEAR,
            threads: (0..rayon::current_num_threads().min(shares)).map(thread).collect(),
            partial_sums: Vec::new(),
            answers: Vec::new(),
            measured: None,
        })
    }

    pub fn examples(&self) -> usize {
        self.floors.len()
    }

    /// Random numbers that depend on the seed and on how far training is, and so survive a resume.
    pub fn rng(&self) -> Xoshiro256PlusPlus {
        Xoshiro256PlusPlus::seed_from_u64(self.noise_seed())
    }

    fn noise_seed(&self) -> u64 {
        (self.seed.wrapping_add(1) << 40 | self.seed >> 24).wrapping_add(self.calls)
    }

    pub fn shuffled(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.examples());
        order.shuffle(&mut self.rng());
        order
    }

    /// How many examples an online solver should ask about at once. More than one means that
    /// answers are a little stale, which pays only if it keeps all cores busy.
    pub fn online_batch(&self) -> usize {
        match self.threads.len() {
            threads if self.slow && threads > 1 => {
                (self.examples() / 8).clamp(threads, 4 * threads)
            }
            _ => 1,
        }
    }

    /// How many examples to ask about at once when the weights stay fixed.
    pub fn offline_batch(&self) -> usize {
        self.threads.len() * if self.slow { 8 } else { 128 }
    }

    /// One answer for each of `examples`, in order.
    pub fn ask(&mut self, weights: Weights, examples: &[usize]) -> Result<&[Answer]> {
        let seed = self.noise_seed();
        self.answers.resize_with(self.answers.len().max(examples.len()), Answer::default);
        let answers = &mut self.answers[..examples.len()];
        answers.iter_mut().zip(examples).for_each(|(answer, &example)| answer.example = example);
        if let [answer] = answers {
            self.threads[0].ask(weights, seed, answer)?;
        } else {
            // An answer does not depend on the thread that finds it, so any that is idle may.
            let waiting = Mutex::new(answers.iter_mut().zip(0..));
            let next = || waiting.lock().expect("`next` does not panic").next();
            self.threads.par_iter_mut().try_for_each(|oracle| {
                std::iter::from_fn(next).try_for_each(|(answer, place)| {
                    oracle.ask(weights, seed.wrapping_add(place), answer)
                })
            })?;
        }
        self.calls += examples.len() as u64;
        Ok(&self.answers[..examples.len()])
    }

    /// The mean surrogate loss, and the mean squared length of its gradients, at zero weights and on
    /// a sample. Together they give the scale of the problem.
    pub fn scale(&mut self) -> Result<(f64, f64)> {
        let (zero, mut sample) = (vec![0.0; self.dim], self.shuffled());
        sample.truncate(if self.slow { 16 } else { 256 });
        let answers = self.ask(Weights::new(&zero), &sample)?;
        let mean_of = |f: fn(&Answer) -> f64| mean(&Vec::from_iter(answers.iter().map(f)));
        let scale = (mean_of(|a| a.offset.abs()), mean_of(|a| a.direction.squared_norm()));
        Ok(if scale.0 > 0.0 && scale.1 > 0.0 { scale } else { (1.0, 1.0) })
    }

    /// Overwrites `gradient` with the mean of all gradients, and returns the mean loss. It may be
    /// infinite or NaN.
    pub fn gradient(&mut self, weights: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let (examples, dim) = (self.examples(), self.dim);
        let mut partial_sums = std::mem::take(&mut self.partial_sums);
        partial_sums.resize_with(self.threads.len() - 1, || vec![0.0; dim]);
        let sums = partial_sums.iter_mut().map(Vec::as_mut_slice);
        let losses = self.sweep(weights, [&mut *gradient].into_iter().chain(sums).map(Some))?;
        gradient.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, gradient)| {
            for sum in &partial_sums {
                kernels::axpy(gradient, 1.0, &sum[chunk * CHUNK..][..gradient.len()]);
            }
            gradient.iter_mut().for_each(|value| *value *= 1.0 / examples as f64);
        });
        self.partial_sums = partial_sums;
        self.calls += examples as u64;
        Ok(losses.mean())
    }

    /// The losses at `weights`. Asking twice in a row costs once.
    pub fn measure(&mut self, weights: &[f64]) -> Result<Losses> {
        if let Some((_, losses)) = self.measured.as_ref().filter(|(at, _)| at == weights) {
            return Ok(losses.clone());
        }
        let mut losses = self.sweep(weights, std::iter::repeat_with(|| None))?;
        if !losses.mean().is_finite() {
            return Err(Error::Diverged);
        }
        // An inexact oracle may do worse than the gold output itself.
        losses.values.iter_mut().zip(&self.floors).for_each(|(loss, &low)| *loss = loss.max(low));
        self.measured = Some((weights.to_vec(), losses.clone()));
        Ok(losses)
    }

    fn sweep<'g>(
        &mut self,
        weights: &[f64],
        gradients: impl Iterator<Item = Option<&'g mut [f64]>>,
    ) -> Result<Losses> {
        let (examples, threads) = (self.examples(), self.threads.len());
        let share = |thread| share(thread, threads, examples);
        // A model's own pass cannot be interrupted, so slow examples go to it one by one.
        let step = if self.slow && !self.piecewise_linear { 1 } else { examples };
        let work = Vec::from_iter(self.threads.iter_mut().zip(gradients).enumerate());
        let results = work.into_par_iter().map(|(thread, (oracle, mut gradient))| {
            gradient.iter_mut().for_each(|gradient| gradient.fill(0.0));
            let (mut values, mut exact) = (vec![0.0; share(thread).len()], true);
            for (first, values) in share(thread).step_by(step).zip(values.chunks_mut(step)) {
                let (examples, gradient) = (first..first + values.len(), gradient.as_deref_mut());
                exact &= oracle.sweep(Weights::new(weights), examples, values, gradient)?
                    == Quality::Exact;
            }
            Ok(Losses { values, exact })
        });
        let shares = results.collect::<Result<Vec<_>>>()?;
        let exact = shares.iter().all(|share| share.exact);
        Ok(Losses { values: shares.into_iter().flat_map(|share| share.values).collect(), exact })
    }

    /// Completes all unknowns at `weights`. Returns by how much each gold's features changed.
    pub fn complete(&mut self, weights: &[f64]) -> Result<Vec<SparseVector>> {
        let (examples, threads) = (self.examples(), self.threads.len());
        let shares = self.threads.par_iter_mut().enumerate().map(|(thread, oracle)| {
            oracle.complete(Weights::new(weights), share(thread, threads, examples))
        });
        let changes = shares.collect::<Result<Vec<_>>>()?;
        self.calls += examples as u64;
        Ok(changes.into_iter().flatten().collect())
    }

    /// Runs `work` with the last completions in place of the golds, which makes the hinge convex.
    pub fn with_held_completions<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let hold = |oracles: &mut Self, hold| {
            oracles.threads.iter_mut().for_each(|oracle| oracle.hold_completions(hold));
            oracles.measured = None;
        };
        hold(self, true);
        let result = work(self);
        hold(self, false);
        result
    }

    /// Numbers that differ between data sets, features and losses.
    pub fn fingerprint(&mut self) -> Result<[f64; 4]> {
        let [features, losses] = self.threads[0].fingerprint(if self.slow { 1 } else { 64 })?;
        Ok([self.examples() as f64, self.dim as f64, features, losses])
    }
}
