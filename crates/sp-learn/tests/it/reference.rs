//! Objectives from their definitions, and their minima by a search that knows nothing of them.

use sp_learn::sp_core::Model;

use crate::toy::{self, Candidate, Examples, FREE, Listed, score};

fn mean_loss(examples: &Examples, loss: impl Fn(&Vec<Candidate>, usize) -> f64) -> f64 {
    examples.iter().map(|(x, gold)| loss(x, *gold)).sum::<f64>() / examples.len() as f64
}

fn penalty(lambda: f64, weights: &[f64]) -> f64 {
    lambda / 2.0 * weights.iter().map(|weight| weight * weight).sum::<f64>()
}

pub fn ssvm_objective(examples: &Examples, lambda: f64, weights: &[f64]) -> f64 {
    let hinge = |x: &Vec<Candidate>, gold: usize| {
        let violation =
            |y| FREE.loss(x, &gold, &y) + score(weights, &x[y]) - score(weights, &x[gold]);
        (0..x.len()).map(violation).fold(0.0, f64::max)
    };
    penalty(lambda, weights) + mean_loss(examples, hinge)
}

pub fn crf_objective(examples: &Examples, lambda: f64, l1: f64, weights: &[f64]) -> f64 {
    let log_loss = |x: &Vec<Candidate>, gold: usize| {
        x.iter().map(|y| score(weights, y).exp()).sum::<f64>().ln() - score(weights, &x[gold])
    };
    let length: f64 = weights.iter().map(|weight| weight.abs()).sum();
    penalty(lambda, weights) + l1 * length + mean_loss(examples, log_loss)
}

/// The minimum of a convex function, by a golden-section search on each weight in turn, nested.
pub fn minimum(model: &Listed, f: &impl Fn(&[f64]) -> f64, fixed: &[f64]) -> f64 {
    if fixed.len() == toy::DIM {
        return f(fixed);
    }
    let at = |weight: f64| minimum(model, f, &[fixed, &[weight]].concat());
    let ratio = (5.0_f64.sqrt() - 1.0) / 2.0;
    let mut far = if model.nonnegative.contains(&fixed.len()) { 0.0 } else { -8.0 };
    let mut near = 8.0;
    let mut inner = far + ratio * (near - far);
    let mut best = at(inner);
    for _ in 0..22 {
        let probe = near + ratio * (far - near);
        let value = at(probe);
        if value < best {
            (near, inner, best) = (inner, probe, value);
        } else {
            (far, near) = (near, probe);
        }
    }
    best
}
