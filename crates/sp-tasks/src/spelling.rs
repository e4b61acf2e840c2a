//! Names that differ only in how they are coded, or that a reader would take for one.

use std::borrow::Cow;

use foldhash::HashMap;
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// Unicode's normal form C, in which `é` is the same whether it came as one character or as two.
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    if is_composed(text) { text.into() } else { text.nfc().collect() }
}

pub(crate) fn is_composed(text: &str) -> bool {
    text.is_ascii() || is_nfc(text)
}

/// What texts share that a reader would take for one.
pub(crate) fn folded(text: &str) -> String {
    let words = String::from_iter(text.nfkc().flat_map(char::to_lowercase));
    Vec::from_iter(words.trim_end_matches('.').split_whitespace()).join(" ")
}

/// The first two of these different names that look alike.
pub(crate) fn twins<'a>(names: impl IntoIterator<Item = &'a String>) -> Option<[&'a str; 2]> {
    let mut seen = HashMap::default();
    names.into_iter().find_map(|name| Some([seen.insert(folded(name), name.as_str())?, name]))
}
