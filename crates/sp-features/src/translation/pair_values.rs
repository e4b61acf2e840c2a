//! A number for some pairs of words, read for all pairs of two sentences at once.
//!
//! Most source words have few partners. Comparing each of those with all target words, sixteen at a
//! time, is less work than a look-up for each target, and their list takes a third of the cache.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, u32x16};

use super::grid::{Grid, LANES};
use super::pair_index::PairIndex;

/// A word with more partners has them hashed.
const MAX_LISTED: usize = 48;

/// A pair that it does not have maps to zero.
#[derive(Debug, Clone)]
pub(super) struct PairValues {
    partners: Vec<Partners>,
    listed: Vec<(u32, f32)>,
    hashed: PairIndex<f32>,
}

#[derive(Debug, Clone, Copy)]
enum Partners {
    Listed {
        start: u32,
        count: u8,
    },
    /// The word's number in the index.
    Hashed(u32),
}

impl PairValues {
    /// `entries` are distinct pairs, sorted, whose source words are below `sources`.
    pub(super) fn new(sources: usize, entries: &[([u32; 2], f32)]) -> Self {
        let mut partners = vec![Partners::Listed { start: 0, count: 0 }; sources];
        let (mut listed, mut hashed, mut next) = (Vec::new(), Vec::new(), 0);
        for own in entries.chunk_by(|a, b| a.0[0] == b.0[0]) {
            let word = &mut partners[own[0].0[0] as usize];
            if own.len() <= MAX_LISTED {
                *word = Partners::Listed { start: listed.len() as u32, count: own.len() as u8 };
                listed.extend(own.iter().map(|&([_, target], value)| (target, value)));
            } else {
                *word = Partners::Hashed(next);
                hashed.extend(own.iter().map(|&([_, target], value)| ([next, target], value)));
                next += 1;
            }
        }
        Self { partners, listed, hashed: PairIndex::new(next as usize, hashed.iter().copied()) }
    }

    /// Fills `grid` with the value of every source word with every target word.
    pub(super) fn get_all(&self, [sources, targets]: &[Vec<u32>; 2], grid: &mut Grid) {
        grid.reset(sources.len(), targets.len());
        let ((blocks, rest), mut last) = (targets.as_chunks::<LANES>(), [u32::MAX; LANES]);
        last[..rest.len()].copy_from_slice(rest);
        dispatch!(Level::new(), simd => {
            for (row, &source) in sources.iter().enumerate() {
                let (start, count) = match self.partners[source as usize] {
                    Partners::Listed { start, count } => (start as usize, usize::from(count)),
                    Partners::Hashed(word) => {
                        self.hashed.get_row(simd, word, targets, grid.row_mut(row));
                        continue;
                    }
                };
                for (place, out) in grid.row_mut(row).as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                    let block = u32x16::load_array_ref(simd, blocks.get(place).unwrap_or(&last));
                    let mut values = f32x16::splat(simd, 0.0);
                    for &(target, value) in &self.listed[start..][..count] {
                        values = block.simd_eq(target).select(f32x16::splat(simd, value), values);
                    }
                    values.store_array(out);
                }
            }
        })
    }
}

#[test]
fn listed_and_hashed_words_give_their_own_values() {
    let counts = [0, 1, MAX_LISTED as u32, 0, MAX_LISTED as u32 + 1, 5, 90];
    let value = |source: u32, target: u32| {
        (target / 2 < counts[source as usize] && target % 2 == 1)
            .then_some((100 * source + target) as f32)
    };
    let pairs = (0..7).flat_map(|source| (0..200).map(move |target| [source, target]));
    let entries = Vec::from_iter(pairs.filter_map(|pair| Some((pair, value(pair[0], pair[1])?))));
    let mut grid = Grid::default();
    for length in [1, 16, 250] {
        let targets = Vec::from_iter((0..length).map(|place| (3 * place + 1) % 200));
        PairValues::new(7, &entries).get_all(&[(0..7).collect(), targets.clone()], &mut grid);
        for source in 0..7 {
            let mut expected =
                Vec::from_iter(targets.iter().map(|&target| value(source, target).unwrap_or(0.0)));
            expected.resize(grid.stride(), 0.0);
            assert_eq!(grid.row(source as usize), expected);
        }
    }
}
