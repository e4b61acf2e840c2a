//! The translation table over one view of the words: whole, or cut to a prefix.

use std::borrow::Cow;

use super::pair_index::PairIndex;
use super::vocabulary::{Vocabulary, unaccented};
use crate::align::knob;

/// How words are grouped. Prefixes pool the forms of a word, which small corpora and richly
/// inflected languages need.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum View {
    Word,
    Prefix(usize),
}

impl View {
    pub fn of(self, word: &str) -> Cow<'_, str> {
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
pub(crate) struct Words {
    pub vocabulary: Vocabulary,
    pub occurrences: Vec<f32>,
    /// The sentences that have each word.
    pub sentences: Vec<u32>,
}

#[derive(Debug, Clone)]
pub(crate) struct Table {
    pub view: View,
    /// Source and target.
    pub words: [Words; 2],
    /// The pair of words in each slot, sorted. The first slot stands for all absent pairs.
    pub pairs: Vec<[u32; 2]>,
    /// Per slot, the sentence pairs that have both words.
    pub shared: Vec<u32>,
    pub index: PairIndex,
}

/// One model's expected links between a table's words. Both directions share them, because
/// agreement training gives both the same counts.
#[derive(Debug, Clone)]
pub(crate) struct LinkCounts {
    /// Per slot.
    pub pairs: Vec<f32>,
    /// Per side and word, with any partner.
    pub words: [Vec<f32>; 2],
}

impl Table {
    pub fn new(view: View, words: [Words; 2], pairs: Vec<[u32; 2]>, shared: Vec<u32>) -> Self {
        let index = PairIndex::new(words[0].vocabulary.len(), &pairs);
        Self { view, words, pairs, shared, index }
    }

    pub fn dice(&self, slot: usize) -> f32 {
        let sentences =
            [0, 1].map(|side| self.words[side].sentences[self.pairs[slot][side] as usize]);
        super::dice(self.shared[slot], sentences)
    }

    pub fn no_links(&self) -> LinkCounts {
        let words = self.words.each_ref().map(|words| vec![0.0; words.occurrences.len()]);
        LinkCounts { pairs: vec![0.0; self.pairs.len()], words }
    }

    /// Where training starts: strongly associated words get most of the links.
    pub fn guess_links(&self) -> LinkCounts {
        let mut links = self.no_links();
        for (slot, pair) in self.pairs.iter().enumerate().skip(1) {
            links.pairs[slot] = self.shared[slot] as f32 * self.dice(slot).powf(knob("INIT", 1.0));
            (0..2).for_each(|side| links.words[side][pair[side] as usize] += links.pairs[slot]);
        }
        links
    }

    /// Takes one sentence pair's share out of every count, so that a word is judged by its *other*
    /// occurrences. Otherwise a rare word would keep whatever links it first happened to get.
    pub fn leave_one_out(&self, links: &mut LinkCounts) {
        let d = knob("LOO", 1.0);
        let others = |sentences: u32| (sentences as f32 - d).max(0.0) / sentences.max(1) as f32;
        for (count, &shared) in links.pairs.iter_mut().zip(&self.shared) {
            *count *= others(shared);
        }
        for (counts, words) in links.words.iter_mut().zip(&self.words) {
            for (count, &sentences) in counts.iter_mut().zip(&words.sentences) {
                *count *= others(sentences);
            }
        }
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
