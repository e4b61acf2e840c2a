//! Aligns text of any size in bounded memory.

use sp_core::Progress;

use super::{Aligner, Pair, PairSource, ScoredLink};
use crate::Result;

impl Aligner {
    /// Aligns every pair of `source`, and hands them to `take` with their links, in order and batch
    /// by batch. A batch is aligned on all cores, and never waits for a pipe to fill it.
    ///
    /// All pairs before a faulty line are handed over before its error is returned.
    pub fn align_stream(
        &self,
        source: impl Into<PairSource>,
        progress: &dyn Progress,
        mut take: impl FnMut(&[Pair], &[Vec<ScoredLink>]) -> Result<()>,
    ) -> Result<()> {
        let mut reader = source.into().open()?;
        progress.stage("aligning", reader.total_bytes());
        let (mut batch, mut reported) = (Vec::new(), 0);
        loop {
            let read = reader.read_batch(&mut batch);
            if batch.is_empty() {
                return read;
            }
            take(&batch, &self.align_pairs(&batch)?)?;
            read?;
            progress.advance(reader.bytes_read() - reported);
            reported = reader.bytes_read();
        }
    }
}
