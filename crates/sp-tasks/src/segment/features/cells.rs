//! The network's input: built-in channels, then the user's own, each of mean 0 and variance 1,
//! and then the class scores from an encoder.

use sp_features::add_scaled;
use sp_features::network::Map;

use super::canvas::Canvas;
use super::channels::{self, CHANNELS};
use super::resample::{between, shrink};
use crate::segment::{FeatureMap, Picture};

/// A value so many deviations from the mean says no more by being further out.
const FARTHEST: f32 = 8.0;
/// Gives class scores about the spread of the other channels.
const SCORE_FACTOR: f32 = 2.0;

/// One picture's channels.
pub(super) struct Cells {
    pub built_in: FeatureMap,
    /// No finer than the cells.
    pub own: Option<FeatureMap>,
    pub scores: Option<FeatureMap>,
    /// The picture's width and height in cells, of which the last may be a part.
    pub extent: [f32; 2],
}

impl Cells {
    pub(super) fn new(picture: &Picture, canvas: &Canvas, side: usize) -> Self {
        let built_in = channels::measure(canvas, side);
        let own = picture.features.as_ref().map(|own| {
            let (width, height) = (own.width.min(built_in.width), own.height.min(built_in.height));
            let values =
                shrink(&own.values, own.channels, (own.width, own.height), (width, height));
            FeatureMap { width, height, channels: own.channels, values }
        });
        let extent = [canvas.width, canvas.height].map(|pixels| pixels as f32 / side as f32);
        Self { built_in, own, scores: None, extent }
    }

    pub(super) fn maps(&self) -> impl Iterator<Item = &FeatureMap> {
        std::iter::once(&self.built_in).chain(&self.own)
    }

    /// Writes one cell's channels over zeros. The built-in map begins at the row `top`.
    #[inline]
    pub(super) fn read(&self, x: usize, y: usize, top: usize, out: &mut [f32]) {
        let (built_in, mut rest) = out.split_at_mut(CHANNELS);
        built_in.copy_from_slice(self.built_in.point(x, y - top));
        let taps = |at: usize, axis: usize, count: usize| {
            between((at as f32 + 0.5) / self.extent[axis] * count as f32, count)
        };
        for map in self.own.iter().chain(&self.scores) {
            for (v, down) in taps(y, 1, map.height) {
                for (u, across) in taps(x, 0, map.width) {
                    add_scaled(rest, down * across, map.point(u, v));
                }
            }
            rest = &mut rest[map.channels..];
        }
    }

    pub(super) fn to_input(&self, scaling: &Scaling) -> Map {
        let (mut input, FeatureMap { width, height, .. }) = (Map::default(), &self.built_in);
        input.reset(*width, *height, scaling.means.len());
        for (x, y) in (0..*height).flat_map(|y| (0..*width).map(move |x| (x, y))) {
            self.read(x, y, 0, input.cell_mut(x, y));
            scaling.apply(input.cell_mut(x, y));
        }
        input
    }
}

/// Standardises channels.
#[derive(Debug, Clone)]
pub(crate) struct Scaling {
    pub means: Vec<f32>,
    pub factors: Vec<f32>,
}

impl Scaling {
    /// From each channel's mean and mean square.
    pub(crate) fn new(moments: impl Iterator<Item = [f64; 2]>) -> Self {
        let channel = |[mean, square]: [f64; 2]| {
            let variance = square - mean * mean;
            let is_constant = variance <= 1e-12 * square + 1e-24;
            (mean as f32, if is_constant { 1.0 } else { variance.sqrt().recip() as f32 })
        };
        let (means, factors) = moments.map(channel).unzip();
        Self { means, factors }
    }

    /// Makes room for class scores. They lie about 0 to 1, and must stay comparable with each other.
    pub(crate) fn with_scores(mut self, classes: usize) -> Self {
        self.means.extend(vec![0.0; classes]);
        self.factors.extend(vec![SCORE_FACTOR; classes]);
        self
    }

    #[inline]
    pub(crate) fn apply(&self, cell: &mut [f32]) {
        for ((value, mean), factor) in cell.iter_mut().zip(&self.means).zip(&self.factors) {
            *value = ((*value - mean) * factor).clamp(-FARTHEST, FARTHEST);
        }
    }
}

/// Each channel's mean and mean square.
pub(super) fn moments(map: &FeatureMap) -> Vec<[f64; 2]> {
    let mut sums = vec![[0.0; 2]; map.channels];
    for point in map.values.chunks_exact(map.channels) {
        for ([sum, squares], &value) in sums.iter_mut().zip(point) {
            *sum += f64::from(value);
            *squares += f64::from(value).powi(2);
        }
    }
    sums.iter().map(|sums| sums.map(|sum| sum / (map.width * map.height) as f64)).collect()
}
