//! A grid of cells with several channels each, and its changes of scale.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use crate::kernels::{ALIGN, Rows, add_scaled};

/// A grid of cells with several channels each. Only [`Self::reset`] may change its shape.
#[derive(Debug, Clone, Default)]
pub struct Map {
    /// The cells of a row.
    pub width: usize,
    /// The rows.
    pub height: usize,
    /// The numbers of a cell.
    pub channels: usize,
    /// Cell by cell, row by row, inside a border of zeros. Neighbouring rows share a border cell.
    values: Vec<f32>,
}

/// How a map and one of half its size are related.
#[derive(Clone, Copy)]
pub(super) enum Link {
    /// A coarse cell is the mean of four fine ones.
    Mean,
    /// A fine cell is interpolated between four coarse ones.
    Bilinear,
}

impl Map {
    /// Makes this a map of zeros, in the memory that it has.
    pub fn reset(&mut self, width: usize, height: usize, channels: usize) {
        (self.width, self.height, self.channels) = (width, height, channels);
        self.values.clear();
        self.values.resize(((height + 2) * (width + 1) + 2) * channels, 0.0);
    }

    pub(super) fn reset_like(&mut self, other: &Self) {
        self.reset(other.width, other.height, other.channels);
    }

    pub(super) fn copy_from(&mut self, other: &Self) {
        (self.width, self.height, self.channels) = (other.width, other.height, other.channels);
        self.values.clone_from(&other.values);
    }

    #[inline(always)]
    fn start(&self, x: usize, y: usize) -> usize {
        ((y + 1) * (self.width + 1) + x + 1) * self.channels
    }

    /// One cell's channels.
    #[inline(always)]
    pub fn cell(&self, x: usize, y: usize) -> &[f32] {
        &self.values[self.start(x, y)..][..self.channels]
    }

    /// One cell's channels, to be written.
    #[inline(always)]
    pub fn cell_mut(&mut self, x: usize, y: usize) -> &mut [f32] {
        let start = self.start(x, y);
        &mut self.values[start..][..self.channels]
    }

    fn span(&self) -> Range<usize> {
        self.start(0, 0)..self.start(0, self.height)
    }

    /// All cells, with the border cell after each row.
    pub(super) fn body(&self) -> &[f32] {
        &self.values[self.span()]
    }

    pub(super) fn body_mut(&mut self) -> &mut [f32] {
        let span = self.span();
        &mut self.values[span]
    }

    /// Restores the border after [`Self::body_mut`].
    pub(super) fn clear_border(&mut self) {
        (0..self.height).for_each(|y| self.cell_mut(self.width, y).fill(0.0));
    }

    /// For each cell of the body, one row of the `side` × `side` cells around it.
    pub(super) fn windows(&self, side: usize, row: usize) -> Rows<'_> {
        let first = self.start(0, row) - side / 2 * (self.width + 2) * self.channels;
        Rows { values: &self.values[first..], stride: self.channels, depth: side * self.channels }
    }

    pub(super) fn add(&mut self, other: &Self) {
        dispatch!(Level::new(), _simd => add_scaled(&mut self.values, 1.0, &other.values));
    }

    /// Adds a map of twice or half this one's size. The two directions are each other's transpose.
    pub(super) fn add_rescaled(&mut self, other: &Self, link: Link, other_is_finer: bool) {
        let (fine, coarse) = if other_is_finer { (other, &*self) } else { (&*self, other) };
        let (width, height, last) = (fine.width, fine.height, [coarse.width, coarse.height]);
        let taps = |at: usize, axis: usize| {
            let beside = if at % 2 == 1 { at / 2 + 1 } else { (at / 2).saturating_sub(1) };
            match link {
                Link::Mean => [(at / 2, 0.5), (0, 0.0)],
                Link::Bilinear => [(at / 2, 0.75), (beside.min(last[axis] - 1), 0.25)],
            }
        };
        let used = if matches!(link, Link::Mean) { 1 } else { 2 };
        dispatch!(Level::new(), _simd => {
            for y in 0..height {
                for &(v, down) in &taps(y, 1)[..used] {
                    for x in 0..width {
                        for &(u, across) in &taps(x, 0)[..used] {
                            let (to, from) = match other_is_finer {
                                true => (self.cell_mut(u, v), other.cell(x, y)),
                                false => (self.cell_mut(x, y), other.cell(u, v)),
                            };
                            let blocks = to.as_chunks_mut::<ALIGN>().0.iter_mut();
                            for (to, from) in blocks.zip(from.as_chunks::<ALIGN>().0) {
                                let (mut sum, from) = (*to, *from);
                                add_scaled(&mut sum, down * across, &from);
                                *to = sum;
                            }
                        }
                    }
                }
            }
        })
    }
}
