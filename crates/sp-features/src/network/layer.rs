//! One convolution.

use fearless_simd::{Level, dispatch};

use super::map::Map;
use crate::kernels::{add_scaled, multiply, multiply_transposed};

#[derive(Debug, Clone)]
pub(super) struct Layer {
    /// The side of its window, in cells.
    pub side: usize,
    pub inputs: usize,
    pub outputs: usize,
    /// A row of `outputs` for each input of each cell of the window, and then the biases.
    pub weights: Vec<f32>,
}

impl Layer {
    pub(super) fn zero(side: usize, inputs: usize, outputs: usize) -> Self {
        Self { side, inputs, outputs, weights: vec![0.0; (side * side * inputs + 1) * outputs] }
    }

    /// The numbers that go with one row of the window.
    fn stripe(&self) -> usize {
        self.side * self.inputs * self.outputs
    }

    pub(super) fn forward(&self, input: &Map, rectify: bool, out: &mut Map) {
        out.reset(input.width, input.height, self.outputs);
        self.accumulate(input, out);
        let biases = &self.weights[self.side * self.stripe()..];
        let floor = if rectify { 0.0 } else { f32::MIN };
        dispatch!(Level::new(), _simd => {
            for cell in out.body_mut().chunks_exact_mut(self.outputs) {
                for (value, bias) in cell.iter_mut().zip(biases) {
                    *value = (*value + bias).max(floor);
                }
            }
        });
        out.clear_border();
    }

    /// Adds the convolution, without the biases.
    pub(super) fn accumulate(&self, input: &Map, out: &mut Map) {
        for (row, weights) in self.weights.chunks(self.stripe()).take(self.side).enumerate() {
            multiply(input.windows(self.side, row), weights, self.outputs, out.body_mut());
        }
    }

    /// Adds the weights' gradient, given that of the output before it was rectified.
    pub(super) fn add_gradient(&self, input: &Map, slopes: &Map, gradient: &mut [f32]) {
        let (of_window, of_biases) = gradient.split_at_mut(self.side * self.stripe());
        for (row, out) in of_window.chunks_mut(self.stripe()).enumerate() {
            multiply_transposed(input.windows(self.side, row), slopes.body(), self.outputs, out);
        }
        dispatch!(Level::new(), _simd => {
            for cell in slopes.body().chunks_exact(self.outputs) {
                add_scaled(of_biases, 1.0, cell);
            }
        });
    }

    /// The convolution that carries gradients from the output back to the input.
    pub(super) fn transposed(&self) -> Self {
        let mut back = Self::zero(self.side, self.outputs, self.inputs);
        let (size, cells) = (self.inputs * self.outputs, self.side * self.side);
        let mirrored = back.weights[..cells * size].chunks_mut(size).rev();
        for (to, from) in mirrored.zip(self.weights.chunks(size)) {
            for (input, from) in from.chunks(self.outputs).enumerate() {
                for (to, &weight) in to.chunks_exact_mut(self.inputs).zip(from) {
                    to[input] = weight;
                }
            }
        }
        back
    }
}
