//! A map from pairs of words to 32-bit values.
//!
//! It is read once per pair of words per pass, and most look-ups miss. So each source word has a
//! small hash table of its own, a bucket is one cache line, and a look-up is one vector comparison
//! with no branch on whether it hit.

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u32x8};

const EMPTY: u32 = u32::MAX;
/// The eighth lane is where a miss lands.
const CAPACITY: usize = 7;
/// Few enough that a full bucket, which costs a branch, is rare.
const MEAN_LOAD: usize = 3;

#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct Bucket<T> {
    targets: [u32; 8],
    values: [T; 8],
}

/// A pair that it does not have maps to zero.
#[derive(Debug, Clone)]
pub(super) struct PairIndex<T> {
    /// Where each source word's buckets begin, and where the last ones end.
    starts: Vec<u32>,
    buckets: Vec<Bucket<T>>,
}

#[inline(always)]
fn home(target: u32, buckets: usize) -> usize {
    ((u64::from(target.wrapping_mul(0x9e37_79b1)) * buckets as u64) >> 32) as usize
}

impl<T: Pod> PairIndex<T> {
    /// `entries` are distinct pairs, whose source words are below `sources`.
    pub(super) fn new(
        sources: usize,
        entries: impl Iterator<Item = ([u32; 2], T)> + Clone,
    ) -> Self {
        let mut counts = vec![0; sources];
        entries.clone().for_each(|([source, _], _)| counts[source as usize] += 1);
        let mut starts = vec![0];
        for count in counts {
            starts.push(starts[starts.len() - 1] + (count / MEAN_LOAD + 1) as u32);
        }
        let empty = Bucket { targets: [EMPTY; 8], values: [T::zeroed(); 8] };
        let mut index = Self { buckets: vec![empty; starts[sources] as usize], starts };
        for ([source, target], value) in entries {
            let range = index.range(source);
            let buckets = &mut index.buckets[range];
            let mut bucket = home(target, buckets.len());
            while buckets[bucket].targets[CAPACITY - 1] != EMPTY {
                bucket = (bucket + 1) % buckets.len();
            }
            let Bucket { targets, values } = &mut buckets[bucket];
            let lane = targets.iter().filter(|&&taken| taken != EMPTY).count();
            (targets[lane], values[lane]) = (target, value);
        }
        index
    }

    /// Appends the value of each of `pairs` to `values`.
    pub(super) fn get_each(&self, pairs: impl Iterator<Item = [u32; 2]>, values: &mut Vec<T>) {
        dispatch!(Level::new(), simd => {
            for [source, target] in pairs {
                values.push(find(simd, &self.buckets[self.range(source)], target));
            }
        })
    }

    /// Overwrites the start of `row` with the value of `source` with each of `targets`.
    #[inline(always)]
    pub(super) fn get_row<S: Simd>(&self, simd: S, source: u32, targets: &[u32], row: &mut [T]) {
        let buckets = &self.buckets[self.range(source)];
        for (value, &target) in row.iter_mut().zip(targets) {
            *value = find(simd, buckets, target);
        }
    }

    #[inline(always)]
    fn range(&self, source: u32) -> std::ops::Range<usize> {
        self.starts[source as usize] as usize..self.starts[source as usize + 1] as usize
    }
}

#[inline(always)]
fn find<S: Simd, T: Copy>(simd: S, buckets: &[Bucket<T>], target: u32) -> T {
    let mut at = home(target, buckets.len());
    loop {
        let bucket = &buckets[at];
        let hits = u32x8::load_array_ref(simd, &bucket.targets).simd_eq(target).to_bitmask();
        let value = bucket.values[(hits | 1 << CAPACITY).trailing_zeros() as usize % 8];
        if bucket.targets[CAPACITY - 1] == EMPTY {
            return value;
        }
        std::hint::cold_path();
        if hits != 0 {
            return value;
        }
        at = (at + 1) % buckets.len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pair_is_found_and_no_other_even_in_full_buckets() {
        // The targets of source 1 all share one home bucket.
        let crowded = (1..).filter(|&target| home(target, 11) == 10).take(30).map(|t| [1, t]);
        let pairs: Vec<[u32; 2]> = crowded.chain((1..300).map(|target| [3, target * 3])).collect();
        let index = PairIndex::new(5, pairs.iter().copied().zip((1_u16..).map(f32::from)));
        let mut each = Vec::new();
        index.get_each((0..5000).map(|cell| [cell / 1000, cell % 1000]), &mut each);
        for (cell, value) in (0..).zip(each) {
            let position = pairs.iter().position(|&pair| pair == [cell / 1000, cell % 1000]);
            assert_eq!(value, position.map_or(0.0, |position| position as f32 + 1.0));
        }
    }
}
