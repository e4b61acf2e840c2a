//! One sentence pair against the tables: the weight of each link, and its posteriors.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::Statistics;
use super::grid::Grid;
use super::hmm::{Hmm, JUMPS, Jumps};
use super::spelling::Spelling;
use super::table::{LinkCounts, Table};

/// The weight of leaving a word unlinked, before its own record of links is heard.
const UNLINKED: f32 = 0.12;
/// A word with this many links trusts a table as much as the coarser ones.
const BACKOFF: f32 = 4.0;
/// The weight that every link has, however well the tables know its words.
const FLOOR: f32 = 0.1;
/// Unrelated words reach this likeness of spelling by chance.
const CHANCE_LIKENESS: f32 = 0.4;
/// The weight of a link per squared likeness beyond chance.
const COGNATE_WEIGHT: f32 = 5000.0;

/// A model of links that the corpus has trained.
#[derive(Debug, Clone)]
pub struct LinkModel {
    /// One per table.
    pub counts: Vec<LinkCounts>,
    /// The HMM's jumps for the words of each side. IBM Model 1 has none.
    pub jumps: Option<[Jumps; 2]>,
}

/// A sentence pair as the link models see it. Neither side may be empty.
#[derive(Debug, Default)]
pub struct Sentences {
    /// Per table and side, the number of each word.
    pub words: Vec<[Vec<u32>; 2]>,
    /// Per side and word.
    pub spellings: [Vec<Spelling>; 2],
}

/// Computes the posteriors of a sentence pair's links, and keeps its buffers for the next call.
#[derive(Default)]
pub struct Posteriors {
    /// `directions[side][word][partner]`: the words of `side` each choose at most one partner.
    pub(super) directions: [Grid; 2],
    pub(super) expected_jumps: [Jumps; 2],
    counts: Grid,
    /// Source by target, for both directions.
    weights: Grid,
    hmm: Hmm,
    /// Per side and word, how much the tables so far have left to the coarser ones.
    left_over: [Vec<f32>; 2],
    /// Per side and word, the factors of its counts as a partner and as the word that chooses.
    trust: [Vec<f32>; 2],
    surprise: [Vec<f32>; 2],
    unlinked: Vec<f32>,
}

impl Posteriors {
    /// For each side, a row for each word with its chance of choosing each word of the other side.
    /// What a row lacks of 1 is the chance of no link.
    ///
    /// `model` is one of those of `statistics`, and reads only these `tables`, at least one.
    pub fn of(
        &mut self,
        statistics: &Statistics,
        model: &LinkModel,
        tables: Range<usize>,
        sentences: &Sentences,
    ) -> [Grid; 2] {
        self.infer(&statistics.tables, sentences, model, tables, statistics.corpus_words);
        std::mem::take(&mut self.directions)
    }

    /// Runs both directions of `model` on the tables in `range`, from fine to coarse.
    pub(super) fn infer(
        &mut self,
        tables: &[Table],
        Sentences { words, spellings }: &Sentences,
        model: &LinkModel,
        range: Range<usize>,
        corpus_words: [f32; 2],
    ) {
        let lengths = spellings.each_ref().map(Vec::len);
        self.directions[0].reset(lengths[0], lengths[1]);
        self.weights.reset(lengths[0], lengths[1]);
        for (left_over, length) in self.left_over.iter_mut().zip(lengths) {
            left_over.clear();
            left_over.resize(length, 1.0);
        }
        for view in range.clone() {
            self.add_table(&tables[view], &words[view], &model.counts[view], corpus_words);
        }
        self.add_chance(spellings);
        self.directions[1].transpose_of(&self.weights);

        let (table, sentence, counts) =
            (&tables[range.start], &words[range.start], &model.counts[range.start]);
        for (side, grid) in self.directions.iter_mut().enumerate() {
            self.unlinked.clear();
            self.unlinked.extend(sentence[side].iter().map(|&word| {
                let occurrences = table.words[side].occurrences[word as usize];
                let rate = (counts.words[side][word as usize] + 3.0) / (occurrences + 4.0);
                UNLINKED * (1.0 - rate).max(0.02)
            }));
            self.expected_jumps[side] = match &model.jumps {
                Some(jumps) => self.hmm.posteriors(&jumps[side], &self.unlinked, grid),
                None => {
                    choose_independently(&self.unlinked, grid);
                    [0.0; JUMPS]
                }
            };
        }
    }

    /// A link's weight is P(word | partner) / P(word). The fewer links a table has seen for the
    /// partner, the more it leaves to the next table.
    fn add_table(
        &mut self,
        table: &Table,
        sentence: &[Vec<u32>; 2],
        links: &LinkCounts,
        total: [f32; 2],
    ) {
        for side in 0..2 {
            let (trust, surprise) = (&mut self.trust[side], &mut self.surprise[side]);
            trust.clear();
            surprise.clear();
            for (&word, left_over) in sentence[side].iter().zip(&mut self.left_over[side]) {
                let share = *left_over / (links.words[side][word as usize] + BACKOFF);
                trust.push(share);
                *left_over = share * BACKOFF;
                surprise.push(total[side] / table.words[side].occurrences[word as usize].max(1.0));
            }
        }
        links.index.get_all(sentence, &mut self.counts);
        let stride = self.counts.stride();
        self.trust[1].resize(stride, 0.0);
        self.surprise[1].resize(stride, 0.0);
        dispatch!(Level::new(), _simd => {
            for row in 0..self.counts.rows() {
                let counts = self.counts.row(row);
                let add = |weights: &mut [f32], own: f32, others: &[f32]| {
                    for ((weight, count), other) in weights.iter_mut().zip(counts).zip(others) {
                        *weight += count * own * other;
                    }
                };
                add(self.directions[0].row_mut(row), self.surprise[0][row], &self.trust[1]);
                add(self.weights.row_mut(row), self.trust[0][row], &self.surprise[1]);
            }
        });
    }

    /// What no table explains is left to chance, where a link's weight is 1, and to spelling.
    fn add_chance(&mut self, [sources, targets]: &[Vec<Spelling>; 2]) {
        dispatch!(Level::new(), _simd => {
            for (row, (source, &left_over)) in sources.iter().zip(&self.left_over[0]).enumerate() {
                let weights = self.directions[0].row_mut(row).iter_mut().zip(self.weights.row_mut(row));
                for ((forward, backward), (&target, other)) in
                    weights.zip(targets.iter().zip(&self.left_over[1]))
                {
                    let excess = (source.likeness(target) - CHANCE_LIKENESS).max(0.0);
                    let prior = 1.0 + COGNATE_WEIGHT * excess * excess;
                    *forward += prior * other + FLOOR;
                    *backward += prior * left_over + FLOOR;
                }
            }
        });
    }
}

/// IBM Model 1: every partner is as likely as any other beforehand.
fn choose_independently(unlinked: &[f32], grid: &mut Grid) {
    let partners = grid.columns() as f32;
    dispatch!(Level::new(), _simd => {
        for (step, &unlinked) in unlinked.iter().enumerate() {
            let row = grid.row_mut(step);
            let mut sums = [0.0; super::grid::LANES];
            for block in row.as_chunks::<{ super::grid::LANES }>().0 {
                sums.iter_mut().zip(block).for_each(|(sum, weight)| *sum += weight);
            }
            let scale = 1.0 / (sums.iter().sum::<f32>() + unlinked * partners);
            row.iter_mut().for_each(|weight| *weight *= scale);
        }
    })
}
