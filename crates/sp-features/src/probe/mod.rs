//! Class scores for a picture's patches: a ridge regression on their vectors, such as an encoder's.
//!
//! Whatever learns how far to trust these scores must see them as they are on new pictures. So each
//! training picture also gets the weights of a regression that has not seen it.
//!
//! ```
//! use sp_features::probe::{self, Folds, Sums};
//!
//! // Pictures of two patches with one channel: the first of class 0, the second of class 1.
//! let mut folds = Folds::default();
//! for vectors in [[-1.0, 1.0], [-0.8, 1.1], [-1.2, 0.9]] {
//!     folds.push(Sums::of(&vectors, 1, &[1.0, 0.0, 0.0, 1.0]));
//! }
//! let regression = folds.solve(&sp_core::Silent)?;
//! let scores = probe::scores(&[0.7], 1, &regression.weights);
//! assert!(scores[1] > scores[0]);
//! assert_ne!(regression.held_out(0), regression.weights);
//! # Ok::<(), sp_core::Error>(())
//! ```

mod pool;
mod ridge;

use rayon::prelude::*;
use sp_core::{Progress, Result};

pub use self::pool::pool;
pub use self::ridge::Sums;
use crate::kernels::add_scaled;

const FOLDS: usize = 10;

/// The training pictures' sums, dealt to ten folds in turn.
#[derive(Default)]
pub struct Folds {
    sums: Vec<Sums>,
    pictures: usize,
}

/// The regression on all pictures, and those that leave a fold out.
pub struct Regression {
    /// A row of the classes for each channel, and then the biases.
    pub weights: Vec<f32>,
    without: Vec<Option<Vec<f32>>>,
}

impl Folds {
    /// Adds the next picture. All have the same channels and classes.
    pub fn push(&mut self, sums: Sums) {
        match self.sums.get_mut(self.pictures % FOLDS) {
            Some(fold) => fold.add(1.0, &sums),
            None => self.sums.push(sums),
        }
        self.pictures += 1;
    }

    /// Costs O(channels³) a fold. There must be a picture.
    pub fn solve(&self, progress: &dyn Progress) -> Result<Regression> {
        let mut all = self.sums[0].clone();
        self.sums[1..].iter().for_each(|fold| all.add(1.0, fold));
        let without = self.sums.par_iter().map(|fold| {
            progress.proceed()?;
            Ok(all.without(fold).map(|rest| rest.solve()))
        });
        Ok(Regression { weights: all.solve(), without: without.collect::<Result<_>>()? })
    }
}

impl Regression {
    /// Weights that have not seen this picture, unless its fold holds nearly all of a class.
    pub fn held_out(&self, picture: usize) -> &[f32] {
        self.without[picture % FOLDS].as_ref().unwrap_or(&self.weights)
    }
}

/// The classes' scores for each of `vectors`, under the `weights` of a [`Regression`].
pub fn scores(vectors: &[f32], channels: usize, weights: &[f32]) -> Vec<f32> {
    let classes = weights.len() / (channels + 1);
    let mut values = vec![0.0; vectors.len() / channels * classes];
    for (scores, vector) in values.chunks_mut(classes).zip(vectors.chunks(channels)) {
        for (&value, weights) in vector.iter().chain(&[1.0]).zip(weights.chunks(classes)) {
            add_scaled(scores, value, weights);
        }
    }
    values
}
