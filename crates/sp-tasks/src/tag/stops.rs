//! Cuts text that came without the ends of its sentences.
//!
//! As one sequence it would train and be tagged badly: the lexicon holds out whole sentences, and
//! the first words of sentences would not be told from names.

use std::ops::Range;

use super::Sentence;
use super::features::{Attributes, Extractor};
use super::slips::TELLING_TOKENS;
use super::spans::{Notation, continues};
use crate::Result;

const STOPS: [&str; 6] = [".", "!", "?", "。", "！", "？"];
/// Hardly any sentence is so many times as long as the mean.
const MEANS_A_TEXT: usize = 5;

fn is_stop(sentence: &Sentence, token: usize) -> bool {
    sentence.word(token).is_some_and(|word| STOPS.contains(&word))
}

/// The tokens that follow a run of stops.
fn starts(whole: &Sentence) -> impl Iterator<Item = usize> {
    (1..whole.len()).filter(|&token| is_stop(whole, token - 1) && !is_stop(whole, token))
}

/// The parts of `whole` between `starts`, without labels, each with its tokens' places.
fn pieces(
    whole: &Sentence,
    starts: impl Iterator<Item = usize>,
) -> impl Iterator<Item = (Sentence, Range<usize>)> {
    starts.chain([whole.len()]).scan(0, |start, end| {
        let tokens = std::mem::replace(start, end)..end;
        let mut piece = Sentence::from_columns(tokens.clone().map(|token| whole.cells(token)));
        (piece.columns, piece.weight) = (whole.columns.clone(), whole.weight);
        Some((piece, tokens))
    })
}

/// Cuts a labelled sequence after each stop that is not within a span.
pub(super) fn cut(whole: &Sentence, notation: Notation) -> Result<Vec<Sentence>> {
    let labels = Vec::from_iter(whole.labels());
    let is_within =
        |end: usize| continues(notation.marker(labels[end - 1]), notation.marker(labels[end]));
    let pieces = pieces(whole, starts(whole).filter(|&start| !is_within(start)));
    pieces.map(|(piece, tokens)| piece.with_labels(&labels[tokens])).collect()
}

/// The attributes that the tokens of `whole`, which are columns, have in their own sentences.
pub(super) fn extract(extractor: &Extractor, whole: &Sentence) -> Result<Attributes> {
    extractor.check(whole)?;
    let mut all = Attributes::default();
    for (piece, _) in pieces(whole, starts(whole)) {
        let Attributes { ids, ends, .. } = extractor.extract(&piece)?;
        all.ends.extend(ends.iter().map(|end| all.ids.len() + end));
        all.ids.extend(ids);
    }
    Ok(all)
}

/// Where the training sentences have their stops.
#[derive(Default)]
pub(super) struct Stops {
    last: usize,
    inner: usize,
}

impl Stops {
    /// `sentence` has tokens.
    pub(super) fn add(&mut self, sentence: &Sentence) {
        self.last += usize::from(is_stop(sentence, sentence.len() - 1));
        self.inner += starts(sentence).count();
    }

    /// The length past which a sequence holds several sentences, if most stops end one.
    pub(super) fn longest_sentence(&self, mean_length: usize) -> Option<usize> {
        (self.last > self.inner).then_some(TELLING_TOKENS.max(MEANS_A_TEXT * mean_length))
    }
}

/// Says that so many tokens were cut into so many sentences.
pub(super) fn note(tokens: usize, sentences: usize, is_file: bool) -> String {
    let (cause, remedy) = match is_file {
        true => ("no blank line parts", "; in a table, --sentence-column names the sentences"),
        false => ("one sentence holds", ""),
    };
    let outcome = match sentences {
        1 => "taken as one sequence".into(),
        _ => {
            format!("cut into {sentences} sentences after full stops, unless you pass --no-checks")
        }
    };
    format!("{cause} the {tokens} tokens, so they are {outcome}{remedy}")
}
