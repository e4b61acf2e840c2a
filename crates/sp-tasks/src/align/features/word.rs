//! What is known of one word by itself.

use sp_features::translation::unaccented;

use crate::align::corpus::normalized;

/// Edit distance is quadratic, and a longer token is no word.
const MAX_LETTERS: usize = 40;

pub(super) struct Word {
    /// Lower case.
    pub form: String,
    /// Without accents.
    pub letters: Vec<char>,
    pub is_capitalized: bool,
    pub is_punctuation: bool,
    pub has_digit: bool,
    /// From 0 for a word seen at most once to 1 for one that makes up the whole corpus.
    pub frequency: f32,
    /// Its rank, if it is one of the common words.
    pub common: Option<usize>,
}

impl Word {
    pub(super) fn new(token: &str) -> Self {
        let form = normalized(token).into_owned();
        Self {
            letters: unaccented(&form).take(MAX_LETTERS).collect(),
            is_capitalized: token.starts_with(char::is_uppercase),
            is_punctuation: !token.contains(char::is_alphanumeric),
            has_digit: token.contains(char::is_numeric),
            form,
            frequency: 0.0,
            common: None,
        }
    }

    /// From 0 to 1.
    pub(super) fn length(&self) -> f32 {
        self.letters.len().min(12) as f32 / 12.0
    }
}
