//! All that the corpus and the spellings say about one sentence pair.

use std::ops::Add;

use sp_features::translation::{Grid, LinkModel, Posteriors, Sentences};

use super::context::{Context, Vectors};
use super::word::Word;
use super::{Extractor, Glossary};
use crate::align::Pair;

/// A link is scored if it has this posterior in one direction of some model.
const PLAUSIBLE: f32 = 0.05;
/// The neighbours of a link with this posterior under the HMM are scored too.
const LIKELY: f32 = 0.2;
/// Of a word's translations in the dictionary, so many are scored: the nearest to the diagonal.
const MAX_TRANSLATIONS: usize = 32;

/// A score for every pair of words, source by target.
pub(super) struct Signal {
    pub grid: Grid,
    /// Per side and word.
    pub best: [Vec<f32>; 2],
}

impl Signal {
    pub(super) fn new(grid: Grid) -> Self {
        Self { best: grid.margins(f32::max), grid }
    }
}

/// One link model's posteriors.
pub(super) struct Opinion {
    /// `directions[side][word][partner]`.
    pub directions: [Grid; 2],
    /// The geometric mean of the two directions.
    pub agreed: Signal,
}

impl Opinion {
    pub(super) fn new(directions: [Grid; 2]) -> Self {
        let mut agreed = Grid::default();
        agreed.transpose_of(&directions[1]);
        for row in 0..agreed.rows() {
            let cells = agreed.row_mut(row).iter_mut().zip(directions[0].row(row));
            cells.for_each(|(backward, forward)| *backward = (*backward * forward).sqrt());
        }
        Self { directions, agreed: Signal::new(agreed) }
    }

    /// Each direction's posterior of one link.
    pub(super) fn of(&self, source: usize, target: usize) -> [f32; 2] {
        [self.directions[0].get(source, target), self.directions[1].get(target, source)]
    }
}

pub(super) struct Evidence {
    /// Per side.
    pub words: [Vec<Word>; 2],
    pub sentences: Sentences,
    /// One per table.
    pub dice: Vec<Signal>,
    pub model1: Opinion,
    pub hmm: Opinion,
    /// The HMM on each table alone.
    pub hmm_by_table: Vec<Opinion>,
    /// Per side and word, how many words of the other side choose it under the HMM.
    pub fertility: [Vec<f32>; 2],
    /// The same for the links that both directions agree on.
    pub linked: [Vec<f32>; 2],
    /// Only with an encoder.
    pub context: Option<Context>,
}

impl Evidence {
    /// Neither side of `pair` may be empty.
    pub(super) fn new(extractor: &Extractor, pair: &Pair, vectors: Option<&Vectors>) -> Self {
        let statistics = &extractor.statistics;
        let mut words: [Vec<Word>; 2] =
            [pair.source().map(Word::new).collect(), pair.target().map(Word::new).collect()];
        let forms =
            words.each_ref().map(|words| Vec::from_iter(words.iter().map(|word| &*word.form)));
        let sentences = statistics.look_up([&forms[0], &forms[1]]);
        for (side, words) in words.iter_mut().enumerate() {
            let occurrences = &statistics.tables[0].words[side].occurrences;
            for (word, &number) in words.iter_mut().zip(&sentences.words[0][side]) {
                let count = occurrences[number as usize].max(1.0);
                word.frequency = count.ln() / statistics.corpus_words[side].max(2.0).ln();
                word.common = extractor.common[side].iter().position(|&common| common == number);
            }
        }

        let mut posteriors = Posteriors::default();
        let mut opinion = |model: &LinkModel, tables| {
            Opinion::new(posteriors.of(statistics, model, tables, &sentences))
        };
        let tables = statistics.tables.len();
        let model1 = opinion(&statistics.model1, 0..tables);
        let hmm = opinion(&statistics.hmm, 0..tables);
        let hmm_by_table = (0..tables).map(|t| opinion(&statistics.hmm, t..t + 1)).collect();
        let fertility = [1, 0].map(|side| {
            let [_, chosen] = hmm.directions[side].margins(f32::add);
            chosen
        });
        let linked = hmm.agreed.grid.margins(f32::add);
        let lengths = words.each_ref().map(Vec::len);
        Self {
            context: vectors.map(|vectors| Context::new(vectors, lengths, &hmm)),
            dice: statistics.dice(&sentences).map(Signal::new).collect(),
            words,
            sentences,
            model1,
            hmm,
            hmm_by_table,
            fertility,
            linked,
        }
    }

    pub(super) fn lengths(&self) -> [usize; 2] {
        self.words.each_ref().map(Vec::len)
    }

    /// The best guess at each link before training: the HMM's, with the encoder's if there is one.
    pub(super) fn guess(&self) -> &Grid {
        &self.context.as_ref().map_or(&self.hmm, |context| &context.joint).agreed.grid
    }

    /// The links worth scoring: those that some model finds plausible, the neighbours of likely
    /// ones, and the dictionary's. Posteriors sum to 1, so a word has a bounded number.
    pub(super) fn candidates(&self, glossary: &Glossary) -> Vec<(u32, u32)> {
        let [rows, columns] = self.lengths();
        let mut keep = vec![false; rows * columns];
        let of_encoder = self.context.iter().flat_map(|context| [&context.alone, &context.joint]);
        for opinion in
            [&self.model1, &self.hmm].into_iter().chain(&self.hmm_by_table).chain(of_encoder)
        {
            for (source, keep) in keep.chunks_exact_mut(columns).enumerate() {
                for (target, keep) in keep.iter_mut().enumerate() {
                    let [forward, backward] = opinion.of(source, target);
                    *keep |= forward.max(backward) >= PLAUSIBLE;
                }
            }
        }
        for source in 0..rows {
            for target in (0..columns).filter(|&t| self.guess().get(source, t) >= LIKELY) {
                for near in source.saturating_sub(1)..rows.min(source + 2) {
                    keep[near * columns + target] = true;
                }
                let near = target.saturating_sub(1)..columns.min(target + 2);
                keep[source * columns..][near].fill(true);
            }
        }
        for (row, source) in self.words[0].iter().enumerate() {
            let Some(translations) = glossary.translations(&source.form) else { continue };
            let is_listed =
                |&column: &usize| translations.contains_key(&self.words[1][column].form);
            let mut listed = Vec::from_iter((0..columns).filter(is_listed));
            listed.sort_by_key(|column| column.abs_diff(row * columns / rows));
            for column in listed.into_iter().take(MAX_TRANSLATIONS) {
                keep[row * columns + column] = true;
            }
        }
        let kept = keep.iter().enumerate().filter(|(_, keep)| **keep);
        kept.map(|(cell, _)| ((cell / columns) as u32, (cell % columns) as u32)).collect()
    }
}
