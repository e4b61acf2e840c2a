//! A file's first tokens, and what each of their columns seems to hold.

use foldhash::HashSet;

use super::headings::Headings;
use super::{cells, lines};
use crate::tag::spans::{Notation, Role};

/// Fewer rows say nothing about which column has more distinct cells.
pub(in crate::tag) const ENOUGH_ROWS: usize = 20;
/// In the English chunks of CoNLL-2003, and in the German ones.
const NOUN_PHRASES: [&str; 2] = ["NP", "NC"];

pub(super) struct Sample<'a> {
    pub headings: Headings,
    /// The lines that may be tokens. The first is one.
    pub lines: Vec<&'a str>,
    /// Whether a blank line stands between them.
    pub has_gaps: bool,
    pub width: usize,
    /// The cells of those lines that have `width`.
    pub rows: Vec<Vec<String>>,
}

impl<'a> Sample<'a> {
    /// It has no rows until [`Self::cut`].
    pub(super) fn new(
        headings: Headings,
        first: &'a str,
        later: impl Iterator<Item = &'a str>,
    ) -> Self {
        let (mut lines, mut has_gaps, mut after_gap) = (vec![first], false, false);
        for line in later.map(str::trim_ascii_end).filter(|line| !line.starts_with('#')) {
            let is_gap = lines::is_gap(line, headings.separator) || lines::is_boundary(line);
            has_gaps |= after_gap && !is_gap;
            after_gap = is_gap;
            lines.extend((!is_gap).then_some(line));
        }
        Self { headings, lines, has_gaps, width: 0, rows: Vec::new() }
    }

    pub(super) fn cut(&mut self, width: usize) {
        let rows =
            self.lines.iter().map(|line| cells::of_line(line, width, self.headings.separator));
        (self.rows, self.width) = (rows.filter(|row| row.len() == width).collect(), width);
    }

    /// Takes the lines for rows of a table if they fit that, and not columns between spaces.
    pub(super) fn find_separator(&mut self) {
        let has_one_width = |separator| {
            let mut widths = self.lines.iter().map(|line| cells::of_line(line, 0, separator).len());
            widths.next().is_some_and(|first| first > 1 && widths.all(|width| width == first))
        };
        if self.headings.names.is_empty() && !self.has_tabs() && !has_one_width(None) {
            self.headings.separator = [',', ';'].into_iter().find(|&one| has_one_width(Some(one)));
        }
    }

    /// The first token's number of columns if any spaces part them, and if only tabs do.
    pub(super) fn widths(&self) -> (usize, usize) {
        let (line, Headings { names, separator }) = (self.lines[0], &self.headings);
        let width = match separator {
            Some(_) => match cells::of_line(line, 0, *separator).len() {
                0 => names.len().max(1),
                found => found,
            },
            None if !line.contains('\t') => line.split_ascii_whitespace().count(),
            None if line.split('\t').count() == names.len() => names.len(),
            None => {
                let filled = line.split('\t').filter(|cell| !cell.is_empty()).count();
                return (line.split_ascii_whitespace().count(), filled);
            }
        };
        (width, width)
    }

    /// Between tabs, a cell may be or hold a space, unless spaces part the columns of all lines.
    pub(super) fn likely_width(&self) -> usize {
        let (spaced, tabbed) = self.widths();
        let differs = |line: &&str| {
            line.split('\t').count() == tabbed && line.split_ascii_whitespace().count() != spaced
        };
        let is_tabbed = spaced < tabbed || (tabbed > 1 && self.lines.iter().any(differs));
        if is_tabbed { tabbed } else { spaced }
    }

    pub(super) fn column(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().map(move |row| row[column].as_str())
    }

    pub(super) fn distinct(&self, column: usize) -> HashSet<&str> {
        self.column(column).collect()
    }

    /// As in IDs and offsets.
    pub(super) fn has_digits(&self, column: usize) -> bool {
        self.column(column)
            .all(|cell| cell.is_empty() || cell.contains(|c: char| c.is_ascii_digit()))
    }

    pub(super) fn is_numbering(&self, column: usize) -> bool {
        counts_tokens(self.column(column)) || self.numbers_sentences(column)
    }

    /// Whether the column has runs of one ID, none of which comes back. An empty cell repeats.
    pub(super) fn numbers_sentences(&self, column: usize) -> bool {
        let mut runs = Vec::from_iter(self.column(column).filter(|cell| !cell.is_empty()));
        runs.dedup();
        self.has_digits(column)
            && (2..=self.rows.len() / 2).contains(&runs.len())
            && HashSet::from_iter(&runs).len() == runs.len()
    }

    /// Another column than `label` that may well hold the labels.
    pub(super) fn rival(&self, label: usize) -> Option<usize> {
        let own = self.spans(label);
        // The first sentences may have no span at all.
        let is_outside = |column| self.column(column).all(|cell| cell == "O");
        let may_have_spans = own.is_some() || self.column(label).any(|cell| cell == "O");
        (0..self.width).filter(|&column| column != label).find(|&column| {
            let Some(other) = self.spans(column).filter(|other| other.is_marked) else {
                return !may_have_spans && self.rows.len() >= ENOUGH_ROWS && is_outside(column);
            };
            // Chunks, of noun phrases or of most tokens, are a usual feature of names, and so are word
            // lists, which find fewer. A column of fewer names holds the nested ones.
            let has_phrases = NOUN_PHRASES.iter().any(|kind| other.kinds.contains(kind));
            own.as_ref().map_or(!(has_phrases && is_outside(label)), |own| {
                let are_chunks = (has_phrases || 3 * other.tokens >= 2 * self.rows.len())
                    && own.kinds.is_disjoint(&other.kinds);
                own.tokens < other.tokens && !are_chunks
            })
        })
    }

    /// Whether two columns have a cell other than `O` in common.
    pub(super) fn shares_labels(&self, one: usize, other: usize) -> bool {
        self.distinct(one).intersection(&self.distinct(other)).any(|&cell| cell != "O")
    }

    /// Labels are fewer than words.
    pub(super) fn seems_reversed(&self, word: usize, label: usize) -> bool {
        let (words, labels) = (self.distinct(word).len(), self.distinct(label).len());
        // Where the tokens are letters, they may well be somewhat fewer than their labels.
        let are_letters = !self.has_tabs()
            && self.column(word).all(|cell| cell.chars().count() == 1)
            && labels <= ENOUGH_ROWS.max(4 * words);
        self.rows.len() >= ENOUGH_ROWS
            && 2 * words < labels
            && !(are_letters || self.has_digits(word) && self.is_numbering(word))
            && self.spans(label).is_none_or(|spans| !spans.is_marked)
    }

    /// Whether the lines are sentences: of many lengths, or with a stop on their last word.
    pub(super) fn is_running_text(&self) -> bool {
        let counts =
            Vec::from_iter(self.lines.iter().map(|line| line.split_ascii_whitespace().count()));
        let commonest = counts.iter().map(|a| counts.iter().filter(|&b| a == b).count()).max();
        let lasts = self.lines.iter().filter_map(|line| line.split_ascii_whitespace().next_back());
        let stopped = lasts.filter(|word| {
            word.strip_suffix(['.', '!', '?'])
                .is_some_and(|word| word.ends_with(char::is_alphabetic))
        });
        !self.has_tabs()
            && self.headings.separator.is_none()
            && counts.iter().sum::<usize>() >= 3 * counts.len()
            && (2 * commonest.unwrap_or(0) < counts.len()
                || 2 * HashSet::from_iter(stopped).len() > counts.len())
    }

    fn has_tabs(&self) -> bool {
        self.lines[0].contains('\t')
    }

    /// `None` unless most of the column's distinct cells mark spans.
    fn spans(&self, column: usize) -> Option<Spans<'_>> {
        let distinct = self.distinct(column);
        let notation = Notation::of(distinct.iter().copied(), true);
        let strays = distinct.iter().filter(|cell| notation.is_stray(cell)).count();
        let markers = self.column(column).map(|cell| notation.marker(cell));
        let inner = markers.filter(|marker| !matches!(marker.0, Role::Outside | Role::Plain));
        let kinds = Vec::from_iter(inner.map(|marker| marker.1));
        // `O` is a word too, and then one of many.
        let is_words =
            notation == Notation::Runs && 2 * distinct.len() > self.rows.len().max(ENOUGH_ROWS);
        (!kinds.is_empty() && 2 * strays <= distinct.len() && !is_words).then(|| Spans {
            is_marked: notation.is_marked(),
            tokens: kinds.len(),
            kinds: kinds.into_iter().collect(),
        })
    }
}

struct Spans<'a> {
    is_marked: bool,
    /// Those within a span.
    tokens: usize,
    kinds: HashSet<&'a str>,
}

/// Whether the cells count up, and start again only from 0 or 1.
pub(in crate::tag) fn counts_tokens<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let numbers: Option<Vec<u64>> =
        cells.map(|cell| cell.parse::<u32>().ok().map(u64::from)).collect();
    numbers.is_some_and(|numbers| {
        numbers.array_windows().all(|&[a, b]| b == a + 1 || b <= a.min(1))
            && numbers.array_windows().any(|&[a, b, c]| b == a + 1 && c == b + 1)
    })
}
