//! The names of variables and states, which spreadsheets and data frames respell: `TRUE` as `True`,
//! `1` as `1.0`.

use std::cmp::Ordering;

use foldhash::{HashMap, HashSet};
use sp_io::quoted;

/// How many names an error lists.
const LISTED: usize = 40;

/// Finds a name as it is written, or else the only one that is spelled alike.
pub(crate) struct Names {
    exact: HashMap<String, u32>,
    alike: HashMap<String, Option<u32>>,
}

impl Names {
    pub(crate) fn new(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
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

    pub(crate) fn exact(&self, name: &str) -> Option<u32> {
        self.exact.get(name).copied()
    }

    pub(crate) fn find(&self, name: &str) -> Option<u32> {
        self.exact(name).or_else(|| *self.alike.get(&folded(name))?)
    }
}

/// As [`Names::find`], for a single question.
pub(crate) fn position<'a>(
    names: impl IntoIterator<Item = &'a String> + Clone,
    name: &str,
) -> Option<u32> {
    let exact = names.clone().into_iter().position(|known| known == name);
    exact.map(|place| place as u32).or_else(|| Names::new(names).find(name))
}

/// What is left of a name without letter case, Unicode form, spacing, a closing point and a
/// number's spelling.
fn folded(name: &str) -> String {
    match plain_number(name) {
        Some(number) => number.to_string(),
        None => sp_io::table::likeness(name),
    }
}

/// A number that has one reading. Past 15 digits, different numbers become the same float.
pub(crate) fn plain_number(name: &str) -> Option<f64> {
    number(name)
        .filter(|_| name.chars().count() <= 15 && !may_group_digits(name))
        .map(|number| number + 0.0)
}

/// `1,000` may be one or a thousand.
fn may_group_digits(number: &str) -> bool {
    number.split_once(',').is_some_and(|(whole, rest)| {
        rest.len() == 3 && !whole.trim_start_matches(['-', '+', '0']).is_empty()
    })
}

fn number(name: &str) -> Option<f64> {
    let narrow = |c: char| match c {
        ',' => '.',
        '\u{2212}' => '-',
        // Full-width forms lie at a fixed distance from ASCII.
        '＋' | '－'..='９' => char::from((u32::from(c) - 0xfee0) as u8),
        _ => c,
    };
    String::from_iter(name.chars().map(narrow))
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
}

/// Numbers by their value, and then text.
pub(crate) fn natural_order(a: &str, b: &str) -> Ordering {
    let value = |name| number(name).unwrap_or(f64::INFINITY);
    value(a).total_cmp(&value(b)).then_with(|| a.cmp(b))
}

/// The first name that stands a second time.
pub(crate) fn repeated<'a>(names: impl IntoIterator<Item = &'a String>) -> Option<&'a String> {
    let mut seen = HashSet::default();
    names.into_iter().find(|name| !seen.insert(*name))
}

/// The first few names, for an error.
pub(crate) fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let shown = Vec::from_iter(names.by_ref().take(LISTED).map(|name| quoted(name.as_ref())));
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
