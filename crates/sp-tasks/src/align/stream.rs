//! Aligns text of any size in bounded memory.

use sp_core::{Progress, Silent};

use super::sample::Sample;
use super::{Aligner, Pair, PairSource, ScoredLink};
use crate::Result;

impl Aligner {
    /// Aligns every pair of `source`, and hands them to `take` with their links, in order and batch
    /// by batch. A batch is aligned on all cores, and never waits for a pipe to fill it.
    ///
    /// All pairs before a faulty line are handed over before its error is returned. The text
    /// is checked as in [`align_pairs`](Self::align_pairs), before each batch is handed over.
    pub fn align_stream(
        &self,
        source: impl Into<PairSource>,
        progress: &dyn Progress,
        mut take: impl FnMut(&[Pair], &[Vec<ScoredLink>]) -> Result<()>,
    ) -> Result<()> {
        let source = source.into();
        let mut reader = source.open()?;
        self.extractor.open_encoder(progress)?;
        progress.stage("aligning", reader.total_bytes());
        let (mut batch, mut reported) = (Vec::new(), 0);
        let mut sample = Sample::new(self.trust, Some(source.name()));
        loop {
            let read = reader.read_batch(&mut batch);
            if batch.is_empty() {
                return read;
            }
            self.check_text(&mut sample, &batch, progress)?;
            let bytes = reader.bytes_read() - reported;
            for stretch in self.extractor.stretches(&batch) {
                progress.proceed()?;
                take(stretch, &self.align_unchecked(stretch, &Silent)?)?;
                progress.advance(bytes * stretch.len() as u64 / batch.len() as u64);
            }
            read?;
            reported = reader.bytes_read();
        }
    }
}
