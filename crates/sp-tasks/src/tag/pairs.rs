//! Decides which pairs of an attribute and a label, and of two labels, get a weight.

use std::cmp::Reverse;

use super::corpus::Corpus;
use super::features::{MAX_DENSE_NUMBERS, Rows};
use super::loss::MISSING;
use super::{MAX_LABELS, MAX_NUMBERS};
use crate::{Error, Result};

/// A dense row repays its copying and its room in the cache from so many occurrences × weights on.
const DENSE_USES: usize = 200;
/// Fewer weights are quicker to add one by one.
const DENSE_LENGTH: usize = 3;
/// With the built-in features, attributes that occur so often go with every label.
const COMMON: usize = 10;

/// By default, those that occur.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Pairs {
    pub all_states: bool,
    pub all_transitions: bool,
    /// Attributes that occur fewer times are left out.
    pub min_count: usize,
    /// Attributes that occur so often go with every label: what they never meet is telling too.
    pub all_states_from: Option<usize>,
}

impl Pairs {
    pub fn for_built_in(self) -> Self {
        Self { all_transitions: true, all_states_from: Some(COMMON), ..self }
    }

    /// Lays out the weights, and renumbers the attributes to match. Those with dense rows come first.
    /// The common ones lie together, and equally rare ones in the order in which a pass meets them.
    pub fn arrange(self, corpus: &mut Corpus) -> Result<Rows> {
        let labels = corpus.labels.len();
        let (counts, mut seen) = labels_of_attributes(corpus);
        let everything = Vec::from_iter(0..labels as u16);
        let mut rows = Vec::with_capacity(counts.len());
        let mut rest = seen.as_mut_slice();
        for &count in &counts {
            let occurrences = rest.split_off_mut(..count).expect("the counts sum to the length");
            // The second bound keeps the weights in proportion to the data.
            let is_common = self.all_states_from.is_some_and(|from| count >= from.max(labels));
            let is_full = self.all_states || is_common;
            rows.push(if is_full { &everything } else { distinct(occurrences, labels) });
        }

        // An attribute that meets only missing labels has a count of 0, and no pair that occurs.
        let least = if self.all_states && self.min_count <= 1 { 0 } else { self.min_count.max(1) };
        let kept = (0..counts.len() as u32).filter(|&id| counts[id as usize] >= least);
        let (mut order, mut rare): (Vec<u32>, Vec<u32>) = kept.partition(|&id| {
            let (count, length) = (counts[id as usize], rows[id as usize].len());
            count * length >= DENSE_USES && length >= DENSE_LENGTH.min(labels)
        });
        for ids in [&mut order, &mut rare] {
            ids.sort_by_key(|&id| Reverse(counts[id as usize]));
        }
        let frequent = order.len().min(MAX_DENSE_NUMBERS / labels);
        order.extend(rare);

        let weights: usize = order.iter().map(|&id| rows[id as usize].len()).sum();
        if weights > MAX_NUMBERS {
            return Err(Error::new(format!("{weights} weights exceed the limit of {MAX_NUMBERS}"))
                .with_help("leave out --all-pairs, or raise --min-count"));
        }
        if weights == 0 {
            return Err(Error::new("no token has an attribute to learn from").with_help(
                "lower --min-count; in CRFsuite's format, put a tab before each attribute",
            ));
        }
        let (mut starts, mut label_of) = (vec![0], Vec::with_capacity(weights + labels * labels));
        for &id in &order {
            label_of.extend(rows[id as usize]);
            starts.push(label_of.len() as u32);
        }
        for row in self.transitions(corpus).chunks_exact(labels) {
            label_of.extend(everything.iter().filter(|&&to| row[usize::from(to)]));
            starts.push(label_of.len() as u32);
        }

        let numbers = corpus.extractor.reorder(&order);
        for (attributes, _) in &mut corpus.sentences {
            attributes.ids.iter_mut().for_each(|id| *id = numbers[*id as usize]);
        }
        Ok(Rows { labels, starts, label_of, frequent })
    }

    fn transitions(self, corpus: &Corpus) -> Vec<bool> {
        let labels = corpus.labels.len();
        if corpus.extractor.template().is_some_and(|template| !template.has_transitions) {
            return vec![false; labels * labels];
        }
        // Any transition may occur beside a missing label.
        if self.all_transitions || corpus.has_missing() {
            return vec![true; labels * labels];
        }
        let mut transitions = vec![false; labels * labels];
        for pair in corpus.sentences.iter().flat_map(|(_, labels)| labels.windows(2)) {
            transitions[pair[0] as usize * labels + pair[1] as usize] = true;
        }
        transitions
    }
}

/// How often each attribute occurs with a known label, and those labels, sorted by attribute.
fn labels_of_attributes(corpus: &Corpus) -> (Vec<usize>, Vec<u16>) {
    let mut counts = vec![0; corpus.extractor.len()];
    for_each_pair(corpus, |id, _| counts[id] += 1);
    let (mut next, mut total) = (Vec::with_capacity(counts.len()), 0);
    for count in &counts {
        next.push(total);
        total += count;
    }
    let mut seen = vec![0; total];
    for_each_pair(corpus, |id, label| {
        seen[next[id]] = label;
        next[id] += 1;
    });
    (counts, seen)
}

fn for_each_pair(corpus: &Corpus, mut visit: impl FnMut(usize, u16)) {
    for (attributes, labels) in &corpus.sentences {
        for (token, &label) in attributes.tokens().zip(labels).filter(|(_, k)| **k != MISSING) {
            attributes.ids[token].iter().for_each(|&id| visit(id as usize, label as u16));
        }
    }
}

/// Moves the distinct labels of `list` to its front, in order, and returns them.
fn distinct(list: &mut [u16], labels: usize) -> &[u16] {
    let mut words = [0_u64; MAX_LABELS.div_ceil(64)];
    list.iter().for_each(|&label| words[usize::from(label / 64)] |= 1 << (label % 64));
    let mut count = 0;
    for (first, mut word) in (0..labels as u16).step_by(64).zip(words) {
        while word != 0 {
            list[count] = first + word.trailing_zeros() as u16;
            count += 1;
            word &= word - 1;
        }
    }
    &list[..count]
}
