//! Buffers of whole vectors.

use fearless_simd::{f64x8, prelude::*};

pub(crate) const LANES: usize = 8;
pub(crate) type Block = [f64; LANES];

/// Blocks that start on a cache line, so that no load straddles two.
#[derive(Debug, Default)]
pub(crate) struct Blocks {
    values: Vec<f64>,
    start: usize,
    count: usize,
}

impl Blocks {
    /// Makes room for `count` blocks, of any contents.
    #[inline(always)]
    pub fn resize(&mut self, count: usize) -> &mut [Block] {
        if self.values.len() < (count + 1) * LANES {
            self.values.resize((count + 1) * LANES, 0.0);
            self.start = self.values.as_ptr().align_offset(size_of::<Block>()) % LANES;
        }
        self.count = count;
        &mut self.values[self.start..].as_chunks_mut().0[..count]
    }

    #[inline(always)]
    pub fn get_mut(&mut self) -> &mut [Block] {
        self.resize(self.count)
    }

    #[inline(always)]
    pub fn get(&self) -> &[Block] {
        &self.values[self.start..].as_chunks().0[..self.count]
    }
}

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, block: &Block) -> f64x8<S> {
    f64x8::load_array_ref(simd, block)
}

#[inline(always)]
pub(crate) fn greatest<S: Simd>(simd: S, row: &[Block]) -> f64 {
    let mut top = f64x8::splat(simd, f64::NEG_INFINITY);
    for block in row {
        top = top.max(load(simd, block));
    }
    top.reduce_max()
}

#[inline(always)]
pub(crate) fn sum_lanes<S: Simd>(vector: f64x8<S>) -> f64 {
    let (low, high) = vector.split();
    let (low, high) = (low + high).split();
    let pair = low + high;
    pair[0] + pair[1]
}
