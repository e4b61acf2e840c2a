use crate::{Sink, kernels};

/// The weights `scale * values`. The scale lets a learner shrink all of them in O(1).
#[derive(Debug, Clone, Copy)]
pub struct Weights<'a> {
    values: &'a [f64],
    scale: f64,
}

impl<'a> Weights<'a> {
    /// These very weights.
    pub fn new(values: &'a [f64]) -> Self {
        Self { values, scale: 1.0 }
    }

    /// The weights `scale * values`.
    pub fn scaled(values: &'a [f64], scale: f64) -> Self {
        Self { values, scale }
    }

    /// One weight.
    #[inline]
    pub fn get(&self, feature: usize) -> f64 {
        self.scale * self.values[feature]
    }

    /// The values before scaling, for kernels that apply [`Self::scale`] once at the end.
    #[inline]
    pub fn unscaled(&self) -> &'a [f64] {
        self.values
    }

    /// The factor that turns [`Self::unscaled`] into the weights.
    #[inline]
    pub fn scale(&self) -> f64 {
        self.scale
    }

    /// A sink that takes the dot product of these weights with what it receives.
    pub fn dot(self) -> Dot<'a> {
        Dot { weights: self, sum: 0.0 }
    }
}

/// See [`Weights::dot`].
#[derive(Debug)]
pub struct Dot<'a> {
    weights: Weights<'a>,
    sum: f64,
}

impl Dot<'_> {
    /// The dot product so far.
    pub fn value(&self) -> f64 {
        self.weights.scale * self.sum
    }
}

impl Sink for Dot<'_> {
    #[inline]
    fn add(&mut self, feature: usize, value: f64) {
        self.sum += self.weights.values[feature] * value;
    }

    #[inline]
    fn add_row<T: Copy + Into<f64>>(&mut self, first: usize, scale: f64, row: &[T]) {
        self.sum += scale * kernels::dot(&self.weights.values[first..first + row.len()], row);
    }
}
