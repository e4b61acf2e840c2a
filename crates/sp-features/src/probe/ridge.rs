//! Weighted ridge regression of class indicators, in closed form. Its sums add up over pictures, so
//! leaving some out costs no further pass.

use sp_core::kernels::{axpy, dot};

use crate::kernels::{ALIGN, Rows, add_scaled, multiply_transposed};

/// The penalty on the weights of standardised channels, beside the mean squared error.
const LAMBDA: f64 = 0.003;
/// Pictures are not left out if less than this share of some class would remain.
const LEAST_REST: f64 = 0.1;

/// What the regression needs of one picture.
///
/// With `x` a patch's vector and a 1, `y` its targets and `w` their sum: `Σ x [w xᵀ, yᵀ]`.
#[derive(Clone)]
pub struct Sums {
    channels: usize,
    classes: usize,
    /// A row for each number of `x`, padded.
    values: Vec<f64>,
}

impl Sums {
    /// For each patch, of which there is at least one, `vectors` has so many `channels`, and
    /// `targets` has the weight of each class in it. A patch whose targets are 0 does not count.
    pub fn of(vectors: &[f32], channels: usize, targets: &[f32]) -> Self {
        let count = vectors.len() / channels;
        let classes = targets.len() / count;
        let (depth, width) = (channels + 1, (channels + 1 + classes).next_multiple_of(ALIGN));
        let (mut left, mut right) = (Vec::new(), vec![0.0; count * width]);
        let patches = vectors.chunks(channels).zip(targets.chunks(classes));
        for ((vector, targets), right) in patches.zip(right.chunks_mut(width)) {
            left.extend(vector.iter().chain(&[1.0]));
            add_scaled(right, targets.iter().sum(), &left[left.len() - depth..]);
            right[depth..][..classes].copy_from_slice(targets);
        }
        let mut values = vec![0.0; depth * width];
        multiply_transposed(Rows::dense(&left, depth), &right, width, &mut values);
        Self { channels, classes, values: values.into_iter().map(f64::from).collect() }
    }

    pub(super) fn add(&mut self, scale: f64, other: &Self) {
        axpy(&mut self.values, scale, &other.values);
    }

    /// One number of `x` times all of `w x`, and times `y`.
    fn row(&self, row: usize) -> (&[f64], &[f64]) {
        let depth = self.channels + 1;
        self.values[row * (self.values.len() / depth)..][..depth + self.classes].split_at(depth)
    }

    /// `None` if `part` holds nearly all of a class.
    pub(super) fn without(&self, part: &Self) -> Option<Self> {
        let mut rest = self.clone();
        rest.add(-1.0, part);
        let mut classes = rest.row(self.channels).1.iter().zip(self.row(self.channels).1);
        classes.all(|(rest, all)| *rest >= LEAST_REST * all).then_some(rest)
    }

    /// A row of the classes for each channel, and then the biases, which have no penalty.
    pub(super) fn solve(&self) -> Vec<f32> {
        let (count, (sums, of_classes)) = (self.channels, self.row(self.channels));
        let total = sums[count].max(f64::MIN_POSITIVE);
        let means = Vec::from_iter(sums[..count].iter().map(|sum| sum / total));

        // Cholesky's factor of the penalised covariance, row by row.
        let mut factor: Vec<Vec<f64>> = Vec::with_capacity(count);
        for (channel, mean) in means.iter().enumerate() {
            let covariance =
                |other: usize| self.row(channel).0[other] / total - mean * means[other];
            let mut row = Vec::with_capacity(channel + 1);
            for (other, earlier) in factor.iter().enumerate() {
                row.push((covariance(other) - dot(&earlier[..other], &row)) / earlier[other]);
            }
            // The sums have the precision of `f32`, which a constant channel's variance is all made of.
            let penalty = LAMBDA * covariance(channel).max(0.0) + 1e-5 * mean * mean + 1e-30;
            row.push(((covariance(channel) - dot(&row, &row)).max(0.0) + penalty).sqrt());
            factor.push(row);
        }

        let mut weights = vec![0.0; (count + 1) * self.classes];
        for (class, share) in of_classes.iter().map(|sum| sum / total).enumerate() {
            let mut solution = Vec::with_capacity(count + 1);
            for (channel, row) in factor.iter().enumerate() {
                let covariance = self.row(channel).1[class] / total - means[channel] * share;
                solution.push((covariance - dot(&row[..channel], &solution)) / row[channel]);
            }
            for (channel, row) in factor.iter().enumerate().rev() {
                let weight = solution[channel] / row[channel];
                solution[channel] = weight;
                axpy(&mut solution[..channel], -weight, &row[..channel]);
            }
            solution.push(share - dot(&means, &solution));
            for (row, weight) in weights.chunks_mut(self.classes).zip(solution) {
                row[class] = weight as f32;
            }
        }
        weights
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATCHES: usize = 40;

    /// Four channels, of which one is constant and one repeats another; and two classes.
    fn picture(seed: usize) -> (Vec<f32>, Vec<f32>) {
        let noise = |k: usize| (((k + 100 * seed) * (k + 7)) as f32).sin();
        let values = (0..PATCHES).flat_map(|k| [noise(k), 3.0, 2.0 + noise(k + 50), noise(k)]);
        let targets =
            (0..PATCHES).flat_map(|k| [(noise(k) + 0.3).max(0.0), 2.0 * noise(k + 9).max(0.0)]);
        (values.collect(), targets.collect())
    }

    #[test]
    fn the_solution_has_no_gradient() {
        let (vectors, targets) = picture(1);
        let weights = Sums::of(&vectors, 4, &targets).solve();
        let scores = super::super::scores(&vectors, 4, &weights);
        let weight = |patch: usize| {
            (targets[2 * patch] + targets[2 * patch + 1]) / targets.iter().sum::<f32>()
        };
        for (channel, class) in (0..10).map(|k| (k / 2, k % 2)) {
            let x = |patch: usize| vectors[4 * patch..][..4].get(channel).copied().unwrap_or(1.0);
            let mean: f32 = (0..PATCHES).map(|k| weight(k) * x(k)).sum();
            let variance: f32 = (0..PATCHES).map(|k| weight(k) * (x(k) - mean).powi(2)).sum();
            let residual = |k: usize| {
                weight(k) * scores[2 * k + class]
                    - targets[2 * k + class] / targets.iter().sum::<f32>()
            };
            let slope: f32 = (0..PATCHES).map(|k| x(k) * residual(k)).sum();
            let slope = slope + LAMBDA as f32 * variance * weights[2 * channel + class];
            assert!(slope.abs() < 2e-5, "channel {channel}, class {class}: {slope}");
        }
    }

    #[test]
    fn a_picture_is_left_out_unless_a_class_would_go_with_it() {
        let [first, second] =
            [1, 2].map(picture).map(|(vectors, targets)| Sums::of(&vectors, 4, &targets));
        let mut both = first.clone();
        both.add(1.0, &second);
        let rest = both.without(&second).unwrap().solve();
        assert!(rest.iter().zip(first.solve()).all(|(a, b)| (a - b).abs() < 1e-4));
        assert!(first.without(&first).is_none());
    }
}
