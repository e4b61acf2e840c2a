//! Names that spreadsheets and data frames respell: `TRUE` as `True`, `1` as `1.0`.

use std::cmp::Ordering;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

const TOKENS_FOR_MISSING: [&str; 10] =
    ["?", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", ".", "-"];

/// Finds a name as it is written, or else the only one that is spelled alike.
pub(crate) struct Names {
    exact: HashMap<String, u32>,
    alike: HashMap<String, Option<u32>>,
}

impl Names {
    pub fn new(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let (mut exact, mut alike) = (HashMap::default(), HashMap::default());
        for (place, name) in (0..).zip(names) {
            exact.insert(name.as_ref().to_owned(), place);
            alike
                .entry(folded(name.as_ref()))
                .and_modify(|only| *only = None)
                .or_insert(Some(place));
        }
        Self { exact, alike }
    }

    pub fn exact(&self, name: &str) -> Option<u32> {
        self.exact.get(name).copied()
    }

    pub fn find(&self, name: &str) -> Option<u32> {
        self.exact(name).or_else(|| *self.alike.get(&folded(name))?)
    }
}

/// What is left of a name without letter case, Unicode form, spacing and a number's spelling.
fn folded(name: &str) -> String {
    // Past 15 digits, different numbers become the same float.
    match number(name).filter(|_| name.len() <= 15) {
        Some(number) => (number + 0.0).to_string(),
        None => Vec::from_iter(name.split_whitespace()).join(" ").to_lowercase().nfc().collect(),
    }
}

pub(super) fn number(name: &str) -> Option<f64> {
    name.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
}

/// The first two of `names` that are spelled alike.
pub(super) fn twins(names: &[String]) -> Option<(&String, &String)> {
    let mut seen = HashMap::default();
    names.iter().find_map(|name| Some((seen.insert(folded(name), name)?, name)))
}

/// Numbers by their value, and then text.
pub(super) fn natural_order(a: &str, b: &str) -> Ordering {
    let value = |name| number(name).unwrap_or(f64::INFINITY);
    value(a).total_cmp(&value(b)).then_with(|| a.cmp(b))
}

pub(super) fn may_mean_missing(name: &str) -> bool {
    TOKENS_FOR_MISSING.iter().any(|token| token.eq_ignore_ascii_case(name))
}
