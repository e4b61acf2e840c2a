//! The line that names a file's columns, and what the usual names stand for.

use super::columns::place_of;
use super::{Column, Columns, cells};

const WORDS: [&str; 6] = ["word", "words", "token", "tokens", "form", "text"];
const LABELS: [&str; 9] =
    ["tag", "tags", "label", "labels", "ner", "nertag", "nertags", "entity", "predicted"];
/// Labels of one task, and features of another.
const ANNOTATIONS: [&str; 4] = ["lemma", "pos", "upos", "chunk"];
const SENTENCES: [&str; 3] = ["sentence", "sent", "sequence"];
const COUNTERS: [&str; 8] = ["", "id", "idx", "index", "no", "nr", "num", "number"];

/// The names of a file's columns, and its separator if it is a table.
#[derive(Debug, Clone, Default)]
pub(super) struct Headings {
    pub names: Vec<String>,
    pub separator: Option<char>,
}

impl Headings {
    /// `None` if the file's first line is a token. The user has `chosen` some columns, and a file
    /// like it had those of `known`.
    pub(super) fn read(
        line: &str,
        chosen: [Option<&Column>; 3],
        known: Option<&Columns>,
    ) -> Option<Self> {
        let tabbed = line.split('\t').count();
        let separators = match line.starts_with('"') {
            true => &[Some(','), Some(';'), Some('\t')][..],
            false if tabbed > 1 => &[None],
            false => &[Some(','), Some(';'), None],
        };
        let split = |&separator: &Option<char>| Self {
            names: cells::of_line(line, tabbed, separator),
            separator,
        };
        let mut ways = separators.iter().map(split);
        ways.find(|way| {
            (way.names.len() > 1 || way.separator.is_none()) && way.are_names(chosen, known)
        })
    }

    fn are_names(&self, chosen: [Option<&Column>; 3], known: Option<&Columns>) -> bool {
        let has = |name: &str| place_of(name, &self.names).is_some();
        let is_usual = |name: &String| {
            [&WORDS[..], &LABELS, &ANNOTATIONS].iter().any(|usual| is_among(name, usual))
        };
        // A token may be `word` too, so one name seldom suffices.
        let are_known = known.is_some_and(|known| {
            let shared = self.names.iter().filter(|name| known.names.contains(name)).count();
            shared > 1 || (shared == 1 && self.names.len() == 1 && !known.is_plain())
        });
        are_known
            || chosen.iter().any(|column| matches!(column, Some(Column::Name(name)) if has(name)))
            || (self.names.len() > 1 && self.names.iter().all(is_usual))
            || (self.word().is_some()
                && (self.find(&LABELS).is_some() || self.sentence().is_some()))
    }

    pub(super) fn word(&self) -> Option<usize> {
        WORDS.iter().find_map(|word| self.find(&[word]))
    }

    /// The last column if it may hold labels, and otherwise the only one that is named so.
    pub(super) fn label(&self) -> Option<usize> {
        let last = self.names.len().checked_sub(1)?;
        let mut named = (0..last).filter(|&column| is_among(&self.names[column], &LABELS));
        match [&LABELS[..], &ANNOTATIONS].iter().any(|usual| is_among(&self.names[last], usual)) {
            true => Some(last),
            false => named.next().filter(|_| named.next().is_none()),
        }
    }

    pub(super) fn sentence(&self) -> Option<usize> {
        self.names.iter().map(|name| letters(name)).position(|name| {
            let mut rests = SENTENCES.iter().filter_map(|start| name.strip_prefix(start));
            rests.any(|rest| COUNTERS.contains(&rest))
        })
    }

    fn find(&self, usual: &[&str]) -> Option<usize> {
        self.names.iter().position(|name| is_among(name, usual))
    }
}

fn is_among(name: &str, usual: &[&str]) -> bool {
    usual.contains(&letters(name).as_str())
}

/// `Sentence #` and `sentence_` are `sentence`.
fn letters(name: &str) -> String {
    name.replace([' ', '_', '#', '.'], "").to_ascii_lowercase()
}
