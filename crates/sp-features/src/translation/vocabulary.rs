//! Words as numbers.

use string_interner::backend::StringBackend;
use string_interner::{StringInterner, Symbol};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The number of every word that the corpus does not have.
const UNSEEN: u32 = 0;

/// Drops accents. Other combining marks, such as the vowel signs of Indic scripts, are letters.
pub fn unaccented(word: &str) -> impl Iterator<Item = char> {
    let is_accent = |letter: char| is_combining_mark(letter) && letter <= '\u{36f}';
    word.nfd().filter(move |&letter| !is_accent(letter)).nfc()
}

/// The words of one language, numbered from 1.
#[derive(Debug, Clone)]
pub struct Vocabulary {
    words: StringInterner<StringBackend, foldhash::fast::RandomState>,
}

impl Default for Vocabulary {
    fn default() -> Self {
        let mut words = StringInterner::new();
        words.get_or_intern_static("");
        Self { words }
    }
}

impl Vocabulary {
    /// The inverse of [`Self::words`]. `None` unless they are distinct and the first is empty.
    pub fn from_words(words: &[impl AsRef<str>]) -> Option<Self> {
        let mut vocabulary = Self::default();
        let is_in_order =
            (0..).zip(words).all(|(number, word)| vocabulary.insert(word.as_ref()) == number);
        (is_in_order && !words.is_empty()).then_some(vocabulary)
    }

    #[inline]
    pub(super) fn insert(&mut self, word: &str) -> u32 {
        self.words.get_or_intern(word).to_usize() as u32
    }

    /// A word's number; 0 if it is not here.
    #[inline]
    pub fn get(&self, word: &str) -> u32 {
        self.words.get(word).map_or(UNSEEN, |symbol| symbol.to_usize() as u32)
    }

    /// Counts the empty word, which stands for all unseen ones.
    pub(super) fn len(&self) -> usize {
        self.words.len()
    }

    /// In the order of their numbers, from the empty word.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(|(_, word)| word)
    }
}
