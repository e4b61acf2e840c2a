//! The translation table over one view of the words: whole, or cut to a prefix.

use std::borrow::Cow;

use super::pair_values::PairValues;
use super::vocabulary::{Vocabulary, unaccented};

/// A pair starts with links if its Dice is this share of the best of either of its words.
const RIVAL_SHARE: f32 = 0.3;
/// A pair with fewer expected links is dropped.
const FEWEST_LINKS: f32 = 0.05;

/// How words are grouped. Prefixes pool the forms of a word, which small corpora and richly
/// inflected languages need.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// Each word by itself.
    Word,
    /// By so many first letters, without accents.
    Prefix(usize),
}

impl View {
    pub(super) fn of(self, word: &str) -> Cow<'_, str> {
        match self {
            Self::Word => Cow::Borrowed(word),
            Self::Prefix(length) if word.is_ascii() => {
                Cow::Borrowed(&word[..length.min(word.len())])
            }
            Self::Prefix(length) => unaccented(word).take(length).collect(),
        }
    }
}

/// The words of one language, as a view groups them.
#[derive(Debug, Clone, Default)]
pub struct Words {
    /// Their numbers.
    pub vocabulary: Vocabulary,
    /// How often each word occurs.
    pub occurrences: Vec<f32>,
    /// The sentences that have each word.
    pub sentences: Vec<u32>,
}

/// Which words occur together, under one view of them.
#[derive(Debug, Clone)]
pub struct Table {
    /// How its words are grouped.
    pub view: View,
    /// Source and target.
    pub words: [Words; 2],
    /// The pairs of words that may be translations, sorted.
    pub pairs: Vec<[u32; 2]>,
    /// Per pair, the sentence pairs that have both words.
    pub shared: Vec<u32>,
}

/// One model's expected links between a table's words. Both directions share them, because
/// agreement training gives both the same counts.
#[derive(Debug, Clone)]
pub struct LinkCounts {
    /// Per pair of the table; mostly zero.
    pub pairs: Vec<f32>,
    /// Per side and word, with any partner.
    pub words: [Vec<f32>; 2],
    /// The pairs that are not zero.
    pub(super) index: PairValues,
}

impl LinkCounts {
    /// From the counts of `table`'s pairs and of its words.
    pub fn new(table: &Table, pairs: Vec<f32>, words: [Vec<f32>; 2]) -> Self {
        Self { index: table.index(pairs.iter().copied()), pairs, words }
    }
}

/// Expected links as they are summed: in `f64`, because an `f32` stops growing at 16 million.
pub(super) struct LinkSums {
    pub pairs: Vec<f64>,
    pub words: [Vec<f64>; 2],
}

impl Table {
    /// Maps each pair to its entry of `values`.
    pub(super) fn index(&self, values: impl Iterator<Item = f32>) -> PairValues {
        let entries = self.pairs.iter().copied().zip(values).filter(|entry| entry.1 != 0.0);
        PairValues::new(self.words[0].vocabulary.len(), &Vec::from_iter(entries))
    }

    /// Each pair's Dice coefficient.
    pub(super) fn dice(&self) -> impl Iterator<Item = f32> + Clone {
        self.pairs.iter().zip(&self.shared).map(|(pair, &shared)| {
            super::dice(shared, [0, 1].map(|side| self.words[side].sentences[pair[side] as usize]))
        })
    }

    pub(super) fn no_links(&self) -> LinkSums {
        let words = self.words.each_ref().map(|words| vec![0.0; words.occurrences.len()]);
        LinkSums { pairs: vec![0.0; self.pairs.len()], words }
    }

    /// Where training starts: a pair gets links as far as it rivals its two words' best partners.
    pub(super) fn guess_links(&self) -> LinkCounts {
        let mut best = self.words.each_ref().map(|words| vec![0.0_f32; words.occurrences.len()]);
        for (pair, dice) in self.pairs.iter().zip(self.dice()) {
            for (best, &word) in best.iter_mut().zip(pair) {
                best[word as usize] = best[word as usize].max(dice);
            }
        }
        let mut sums = self.no_links();
        for (slot, (pair, dice)) in self.pairs.iter().zip(self.dice()).enumerate() {
            let [source, target] = [0, 1].map(|side| dice / best[side][pair[side] as usize]);
            if source.max(target) >= RIVAL_SHARE {
                sums.pairs[slot] = f64::from(self.shared[slot] as f32 * source * target);
                (0..2).for_each(|side| sums.words[side][pair[side] as usize] += sums.pairs[slot]);
            }
        }
        self.estimate(&sums)
    }

    /// Takes one sentence pair's share out of every count, so that a word is judged by its *other*
    /// occurrences. Otherwise a rare word would keep whatever links it first happened to get.
    ///
    /// Pairs with next to no links are dropped, which keeps the index in the processor's cache.
    pub(super) fn estimate(&self, sums: &LinkSums) -> LinkCounts {
        let from_others = |(&sum, &sentences): (&f64, &u32)| {
            sum as f32 * sentences.saturating_sub(1) as f32 / sentences.max(1) as f32
        };
        let words: [Vec<f32>; 2] = [0, 1].map(|side| {
            sums.words[side].iter().zip(&self.words[side].sentences).map(from_others).collect()
        });
        let counts = sums.pairs.iter().zip(&self.shared).map(from_others);
        let pairs = counts.map(|count| if count >= FEWEST_LINKS { count } else { 0.0 });
        LinkCounts::new(self, pairs.collect(), words)
    }
}

impl std::fmt::Display for View {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Word => write!(f, "words"),
            Self::Prefix(length) => write!(f, "{length}-letter prefixes"),
        }
    }
}
