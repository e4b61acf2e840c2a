//! Aligns text of any size in bounded memory.

use sp_core::Progress;

use super::corpus::normalized;
use super::{Aligner, Pair, PairSource, ScoredLink};
use crate::Result;

/// So many words that the corpus knows tell the two languages apart.
const TELLING_WORDS: usize = 50;

impl Aligner {
    /// Aligns every pair of `source`, and hands them to `take` with their links, in order and batch
    /// by batch. A batch is aligned on all cores, and never waits for a pipe to fill it.
    ///
    /// All pairs before a faulty line are handed over before its error is returned. If the
    /// languages seem to be in the other order than in training, `progress` is warned.
    pub fn align_stream(
        &self,
        source: impl Into<PairSource>,
        progress: &dyn Progress,
        mut take: impl FnMut(&[Pair], &[Vec<ScoredLink>]) -> Result<()>,
    ) -> Result<()> {
        let mut reader = source.into().open()?;
        progress.stage("aligning", reader.total_bytes());
        let (mut batch, mut reported) = (Vec::new(), 0);
        let mut order = LanguageOrder::default();
        loop {
            let read = reader.read_batch(&mut batch);
            if batch.is_empty() {
                return read;
            }
            if batch.iter().any(|pair| order.turns_out_swapped(self, pair)) {
                progress.warn("the two languages seem to be swapped; give them in the order that the model was trained on");
            }
            take(&batch, &self.align_pairs(&batch)?)?;
            read?;
            progress.advance(reader.bytes_read() - reported);
            reported = reader.bytes_read();
        }
    }
}

/// How many of a text's first words are commoner on their own side of the corpus, and on the other.
#[derive(Default)]
struct LanguageOrder {
    own: usize,
    other: usize,
}

impl LanguageOrder {
    /// Counts the words of `pair`. It is true once at most: for the pair that settles the matter.
    fn turns_out_swapped(&mut self, aligner: &Aligner, pair: &Pair) -> bool {
        if self.own + self.other >= TELLING_WORDS {
            return false;
        }
        let sides = &aligner.extractor.statistics.tables[0].words;
        for (side, word) in
            pair.source().map(|word| (0, word)).chain(pair.target().map(|word| (1, word)))
        {
            let word = normalized(word);
            let seen = sides
                .each_ref()
                .map(|words| words.occurrences[words.vocabulary.get(&word) as usize]);
            self.own += usize::from(seen[side] > seen[1 - side]);
            self.other += usize::from(seen[1 - side] > seen[side]);
        }
        self.own + self.other >= TELLING_WORDS && self.other > 3 * self.own
    }
}
