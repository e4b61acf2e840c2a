//! The label that each word usually has in the training data, for the macro `usual`.
//!
//! A sentence's own labels would make it look infallible. So each tenth of the training data is
//! described by the other nine, and the model learns how far it holds for new text.

use std::cmp::Reverse;

use super::index::{Symbols, UNKNOWN};
use super::{Attributes, Extractor};
use crate::tag::{Sentence, spans};

const FOLDS: usize = 10;
/// A label with no greater share of its word's occurrences is marked as doubtful.
const SURE_SHARE: f64 = 0.8;

/// The symbols of a token's word and of its label, which has lost any prefix such as `B-`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Token {
    word: u32,
    kind: u32,
    fold: u8,
}

impl Extractor {
    /// [`Self::learn`] for a template that [needs the lexicon](Self::needs_lexicon), which it builds.
    pub fn learn_with_lexicon(
        &mut self,
        sentences: &[Sentence],
        missing: &[String],
    ) -> Vec<Attributes> {
        let folds = sentences.chunks(sentences.len().div_ceil(FOLDS).max(1));
        let (symbols, mut tokens) = (&mut self.index.symbols, Vec::new());
        for (fold, sentences) in (0..).zip(folds.clone()) {
            for sentence in sentences {
                let is_known = |(_, label): &(_, &str)| missing.iter().all(|token| token != label);
                for (token, label) in sentence.labels().enumerate().filter(is_known) {
                    let kind = Some(spans::split(label).1).filter(|kind| !kind.is_empty());
                    let word = symbols.insert(sentence.cell(token, 0));
                    tokens.push(Token { word, kind: symbols.insert(kind.unwrap_or(label)), fold });
                }
            }
        }
        tokens.sort_unstable();
        let mut all = Vec::with_capacity(sentences.len());
        for (fold, sentences) in (0..).zip(folds) {
            self.index.lexicon = lexicon(&tokens, Some(fold), &mut self.index.symbols);
            all.extend(sentences.iter().map(|sentence| self.learn(sentence)));
        }
        self.index.lexicon = lexicon(&tokens, None, &mut self.index.symbols);
        all
    }
}

/// For each word's symbol, that of its usual label. `tokens` are sorted.
fn lexicon(tokens: &[Token], left_out: Option<u8>, symbols: &mut Symbols) -> Vec<u32> {
    let count =
        |tokens: &[Token]| tokens.iter().filter(|token| Some(token.fold) != left_out).count();
    let mut lexicon = Vec::new();
    for of_word in tokens.chunk_by(|a, b| a.word == b.word) {
        let kinds = of_word.chunk_by(|a, b| a.kind == b.kind);
        let best = kinds.map(|same| (count(same), Reverse(same[0].kind))).max();
        let Some((most @ 1.., Reverse(kind))) = best else { continue };
        let is_sure = most as f64 > SURE_SHARE * count(of_word) as f64;
        lexicon.resize(of_word[0].word as usize, UNKNOWN);
        lexicon.push(if is_sure {
            kind
        } else {
            symbols.insert(&format!("{}?", symbols.text(kind)))
        });
    }
    lexicon
}
