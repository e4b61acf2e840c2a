//! Momentum whose step is made nearly orthogonal by Newton–Schulz iterations (Muon; Jordan et al.,
//! 2024). Every direction of a layer then learns at one pace, whatever the gradient's scale.

use super::layer::Layer;
use crate::kernels::{Rows, add_scaled, multiply, multiply_transposed};

const MOMENTUM: f32 = 0.9;
const WEIGHT_DECAY: f32 = 0.03;
/// `X ← aX + X (b XᵀX + c (XᵀX)²)` drives the singular values towards 1.
const POLYNOMIAL: [f32; 3] = [3.4445, -4.775, 2.0315];
const ITERATIONS: usize = 4;

/// The state for one layer.
#[derive(Default)]
pub(super) struct Muon {
    velocity: Vec<f32>,
    step: Vec<f32>,
    next: Vec<f32>,
}

impl Muon {
    pub(super) fn update<'a>(
        &mut self,
        layer: &mut Layer,
        gradients: impl Iterator<Item = &'a Vec<f32>>,
        rate: f32,
    ) {
        let Self { velocity, step, next } = self;
        velocity.resize(layer.weights.len(), 0.0);
        step.clear();
        step.resize(velocity.len(), 0.0);
        gradients.for_each(|gradient| add_scaled(step, 1.0, gradient));
        for (velocity, step) in velocity.iter_mut().zip(&mut *step) {
            // A dead unit's velocity would decay into subnormal numbers, which are slow.
            *velocity = if velocity.abs() < 1e-12 { 0.0 } else { MOMENTUM * *velocity } + *step;
            *step += MOMENTUM * *velocity;
        }
        let scale = 1.0 / (step.iter().map(|value| value * value).sum::<f32>().sqrt() + 1e-12);
        step.iter_mut().for_each(|value| *value *= scale);

        let (width, [a, b, c]) = (layer.outputs, POLYNOMIAL);
        for _ in 0..ITERATIONS {
            let mut gram = vec![0.0; width * width];
            multiply_transposed(Rows::dense(step, width), step, width, &mut gram);
            let mut factor = Vec::from_iter(gram.iter().map(|value| b / c * value));
            multiply(Rows::dense(&gram, width), &gram, width, &mut factor);
            factor.iter_mut().for_each(|value| *value *= c);
            next.clear();
            next.extend(step.iter().map(|value| a * value));
            multiply(Rows::dense(step, width), &factor, width, next);
            std::mem::swap(step, next);
        }
        let kept = 1.0 - rate * WEIGHT_DECAY;
        for (weight, step) in layer.weights.iter_mut().zip(&*step) {
            *weight = kept * *weight - rate * step;
        }
    }
}
