//! Finds a pair of words in the translation table.
//!
//! This runs once per pair of words per pass, and most look-ups miss. So each source word has a
//! small hash table of its own, a bucket is one cache line, and a look-up is one vector comparison
//! with no branch on whether it hit.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u32x8};

/// The slot of every pair that the table does not have.
pub(crate) const ABSENT: u32 = 0;

const EMPTY: u32 = u32::MAX;
/// The eighth lane is where a miss lands.
const CAPACITY: usize = 7;

#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct Bucket {
    targets: [u32; 8],
    slots: [u32; 8],
}

#[derive(Debug, Clone, Default)]
pub(crate) struct PairIndex {
    /// Where each source word's buckets begin, and where the last ones end.
    starts: Vec<u32>,
    buckets: Vec<Bucket>,
}

#[inline(always)]
fn home(target: u32, buckets: usize) -> usize {
    ((u64::from(target.wrapping_mul(0x9e37_79b1)) * buckets as u64) >> 32) as usize
}

impl PairIndex {
    /// Gives `pairs[slot]` its slot. `pairs` is sorted, and its entry at [`ABSENT`] is skipped.
    pub fn new(sources: usize, pairs: &[[u32; 2]]) -> Self {
        let empty = Bucket { targets: [EMPTY; 8], slots: [ABSENT; 8] };
        let mut index = Self { starts: vec![0], buckets: Vec::new() };
        let mut slot = ABSENT as usize + 1;
        for source in 0..sources as u32 {
            let count = pairs[slot..].iter().take_while(|pair| pair[0] == source).count();
            let start = index.buckets.len();
            index.buckets.resize(start + count / 3 + 1, empty);
            let buckets = &mut index.buckets[start..];
            for (slot, &[_, target]) in pairs.iter().enumerate().skip(slot).take(count) {
                let mut bucket = home(target, buckets.len());
                while buckets[bucket].targets[CAPACITY - 1] != EMPTY {
                    bucket = (bucket + 1) % buckets.len();
                }
                let Bucket { targets, slots } = &mut buckets[bucket];
                let lane = targets.iter().take_while(|&&taken| taken != EMPTY).count();
                (targets[lane], slots[lane]) = (target, slot as u32);
            }
            slot += count;
            index.starts.push(index.buckets.len() as u32);
        }
        index
    }

    /// The slot of every pair of words, row by row.
    pub fn look_up(&self, sources: &[u32], targets: &[u32], slots: &mut Vec<u32>) {
        slots.resize(sources.len() * targets.len(), ABSENT);
        dispatch!(Level::new(), simd => {
            for (&source, row) in sources.iter().zip(slots.chunks_exact_mut(targets.len())) {
                let source = source as usize;
                let range = self.starts[source] as usize..self.starts[source + 1] as usize;
                let buckets = &self.buckets[range];
                for (slot, &target) in row.iter_mut().zip(targets) {
                    *slot = find(simd, buckets, target);
                }
            }
        })
    }
}

#[inline(always)]
fn find<S: Simd>(simd: S, buckets: &[Bucket], target: u32) -> u32 {
    let mut at = home(target, buckets.len());
    loop {
        let bucket = &buckets[at];
        let hits = u32x8::load_array_ref(simd, &bucket.targets).simd_eq(target).to_bitmask();
        let slot = bucket.slots[(hits | 1 << CAPACITY).trailing_zeros() as usize % 8];
        if bucket.targets[CAPACITY - 1] == EMPTY {
            return slot;
        }
        std::hint::cold_path();
        if slot != ABSENT {
            return slot;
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
        let spread = (1..300).map(|target| [3, target * 3]);
        let pairs: Vec<[u32; 2]> = [[0, 0]].into_iter().chain(crowded).chain(spread).collect();
        let (sources, targets): (Vec<u32>, Vec<u32>) = ((0..5).collect(), (0..1000).collect());
        let mut slots = Vec::new();
        PairIndex::new(5, &pairs).look_up(&sources, &targets, &mut slots);
        for (cell, slot) in (0..).zip(slots) {
            let expected = pairs.iter().position(|&pair| pair == [cell / 1000, cell % 1000]);
            assert_eq!(slot, expected.unwrap_or(0) as u32);
        }
    }
}
