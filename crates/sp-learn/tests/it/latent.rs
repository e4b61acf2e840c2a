//! Golds with unknowns: the gold names a pair of candidates, and not which of the two is meant.

use std::sync::Mutex;

use sp_learn::SsvmSolver::{BatchSubgradient, CuttingPlane, FrankWolfe, OneSlack, Subgradient};
use sp_learn::sp_core::{Error, MaxMargin, Model, Quality, Result, Sink, Weights};
use sp_learn::{Checker, Checkpoint, FaultKind, Job, Perceptron, Perturbed, Ssvm};

use crate::toy::{Candidate, DIM, Examples, FREE, argmax, score};

const LAMBDA: f64 = 0.01;

struct Pairs {
    /// A bug: the completion is the worse of the two.
    minimises: bool,
}

const PAIRS: Pairs = Pairs { minimises: false };

fn score_of(w: Weights, candidate: &Candidate) -> f64 {
    w.scale() * score(w.unscaled(), candidate)
}

impl Model for Pairs {
    type Input = Vec<Candidate>;
    type Output = usize;
    type Gold = usize;
    type Workspace = ();

    fn dim(&self) -> usize {
        DIM
    }

    fn joint_feature(&self, x: &Self::Input, y: &usize, out: &mut impl Sink) {
        FREE.joint_feature(x, y, out);
    }

    fn loss(&self, _: &Self::Input, gold: &usize, y: &usize) -> f64 {
        f64::from(gold / 2 != y / 2)
    }

    fn predict(&self, w: Weights, x: &Self::Input, _: &mut (), y: &mut usize) -> Result<Quality> {
        FREE.predict(w, x, &mut [0.0; DIM], y)
    }

    fn has_unknowns(&self, _: &usize) -> bool {
        true
    }

    fn complete(
        &self,
        w: Weights,
        x: &Self::Input,
        gold: &usize,
        _: &mut (),
        y: &mut usize,
    ) -> Result<Quality> {
        let sign = if self.minimises { -1.0 } else { 1.0 };
        *y = gold + argmax(2, |k| sign * score_of(w, &x[gold + k]));
        Ok(Quality::Exact)
    }
}

impl MaxMargin for Pairs {
    fn most_violated(
        &self,
        w: Weights,
        x: &Self::Input,
        gold: &usize,
        _: &mut (),
        y: &mut usize,
    ) -> Result<Quality> {
        *y = argmax(x.len(), |y| score_of(w, &x[y]) + self.loss(x, gold, &y));
        Ok(Quality::Exact)
    }
}

/// Each gold is the first of its pair, which is the right one half of the time.
fn examples() -> Examples {
    let candidate = |k: usize| {
        let features = [1.0, 2.3, 3.7].map(|rate| (rate * (k * k) as f64).sin());
        Candidate { features, price: 1.0 }
    };
    let example = |i: usize| {
        let x = Vec::from_iter((8 * i..8 * i + 8).map(candidate));
        let best = argmax(8, |y| score(&[-1.0, 0.5, 2.0], &x[y]));
        (x, best / 2 * 2)
    };
    (0..80).map(example).collect()
}

fn objective(examples: &Examples, weights: &[f64]) -> f64 {
    let hinge = |(x, gold): &(Vec<Candidate>, usize)| {
        let violations = (0..8).map(|y| score(weights, &x[y]) + PAIRS.loss(x, gold, &y));
        violations.fold(f64::MIN, f64::max)
            - score(weights, &x[*gold]).max(score(weights, &x[gold + 1]))
    };
    let penalty: f64 = weights.iter().map(|weight| LAMBDA / 2.0 * weight * weight).sum();
    penalty + examples.iter().map(hinge).sum::<f64>() / examples.len() as f64
}

fn mistakes(examples: &Examples, weights: &[f64]) -> usize {
    examples.iter().filter(|(x, gold)| argmax(8, |y| score(weights, &x[y])) / 2 != gold / 2).count()
}

#[test]
fn every_solver_ends_at_a_minimum_of_the_latent_objective() {
    let examples = examples();
    for solver in [FrankWolfe, CuttingPlane, OneSlack, Subgradient, BatchSubgradient] {
        let gap = if matches!(solver, Subgradient | BatchSubgradient) { 0.02 } else { 1e-6 };
        let ssvm = Ssvm::new().solver(solver).lambda(LAMBDA).tolerance(gap).max_passes(20_000);
        let fit = ssvm.fit(&PAIRS, &examples).unwrap();
        let reached = objective(&examples, &fit.weights);
        assert!(fit.summary.converged && fit.summary.lower_bound.is_none(), "{solver}");
        assert!((fit.summary.objective - reached).abs() < 1e-9, "{solver}");
        assert!(mistakes(&examples, &fit.weights) <= 6, "{solver}");
        for (feature, step) in (0..DIM).flat_map(|feature| [(feature, -0.02), (feature, 0.02)]) {
            let mut moved = fit.weights.clone();
            moved[feature] += step;
            assert!(objective(&examples, &moved) > reached - 10.0 * gap, "{solver}");
        }
    }
}

#[test]
fn the_other_maximising_learners_complete_too() {
    let examples = examples();
    let fits = [
        Perceptron::new().fit(&PAIRS, &examples),
        Perturbed::new().noise(0.1).fit(&PAIRS, &examples),
    ];
    for fit in fits {
        assert!(mistakes(&examples, &fit.unwrap().weights) <= 6);
    }
    assert!(matches!(Ssvm::new().hard_margin().fit(&PAIRS, &examples), Err(Error::Invalid(_))));
}

#[test]
fn a_run_resumes_from_either_phase() {
    let (examples, ssvm) = (examples(), Ssvm::new().lambda(LAMBDA).tolerance(1e-6));
    let whole = ssvm.fit(&PAIRS, &examples).unwrap().summary.objective;
    for passes in [4, 10, 12, 21] {
        let saved = Mutex::new(None);
        let save = |checkpoint: &Checkpoint| {
            *saved.lock().unwrap() = Some(checkpoint.clone());
            Ok(())
        };
        let job = Job::new(&PAIRS, &examples).checkpoints(&save);
        ssvm.clone().max_passes(passes).run(&job).unwrap();
        let checkpoint = saved.lock().unwrap().take().unwrap();
        let fit = ssvm.run(&Job::new(&PAIRS, &examples).resume(&checkpoint)).unwrap();
        assert!((fit.summary.objective - whole).abs() < 1e-4, "after {passes}");
    }
}

#[test]
fn the_checker_tries_completions() {
    let examples = &examples()[..5];
    Checker::new(&PAIRS, examples).argmax().unwrap();
    let fault = Checker::new(&Pairs { minimises: true }, examples).argmax().unwrap_err();
    assert_eq!(fault.kind, FaultKind::Completion);
}
