//! Classifies a file of any size in bounded memory.

use rayon::prelude::*;
use sp_core::Progress;
use sp_io::Result;

use super::format::{Layout, Parsed, Reader};
use super::shift::ShiftCheck;
use super::{Classifier, Decoding, Prediction, Source};

impl Classifier {
    /// Classifies every row of `source`, and hands the predictions to `take`, in order and batch by
    /// batch. A batch is worked on all cores, and never waits for a pipe to fill it. Labels in the
    /// file change no prediction, though they may show that a LIBSVM file is numbered otherwise.
    ///
    /// All rows before a faulty line are handed over before its error is returned.
    pub fn predict_stream(
        &self,
        source: impl Into<Source>,
        decoding: Decoding,
        progress: &dyn Progress,
        mut take: impl FnMut(&[Prediction]) -> Result<()>,
    ) -> Result<()> {
        self.check(decoding)?;
        let source = source.into();
        let source = if self.is_multi_label() { source.multi_label() } else { source };
        let mut reader = Reader::open(source.input.lines()?.into(), &source, &self.layout, false)?;
        progress.stage("classifying", reader.bytes().1);
        let is_in_doubt = *self.layout == Layout::Libsvm && source.shift.is_none();
        let (mut reported, mut numbering) = (0, is_in_doubt.then(|| ShiftCheck::new(self)));
        while let Some(batch) = reader.next_batch() {
            if let Some(numbering) = &mut numbering {
                let rows = batch.iter().flatten().map(|one| (&one.row, one.known_labels()));
                numbering.add(&Vec::from_iter(rows)).map_err(|e| e.in_file(source.input.name()))?;
            }
            let answers =
                batch.into_par_iter().filter(|parsed| self.answers(parsed)).map(|parsed| {
                    let parsed = parsed?;
                    let is_known = |set: Vec<u32>| set.len() == 1 || self.is_multi_label();
                    let is_row =
                        |labels: &Vec<String>| self.labels.set(labels).is_some_and(is_known);
                    if parsed.is_bare && !parsed.labels.as_ref().is_none_or(is_row) {
                        return Err(parsed.not_libsvm().at(source.input.name(), parsed.line));
                    }
                    self.decode(&parsed.row, decoding)
                });
            let mut predictions = Vec::new();
            let mut answers = answers.collect::<Vec<_>>().into_iter();
            let outcome = answers.try_for_each(|answer| answer.map(|a| predictions.push(a)));
            take(&predictions)?;
            outcome?;
            progress.advance(reader.bytes().0 - reported);
            reported = reader.bytes().0;
        }
        reader.into_warnings().iter().for_each(|warning| progress.warn(warning));
        Ok(())
    }

    fn answers(&self, parsed: &Result<Parsed>) -> bool {
        self.is_multi_label() || !parsed.as_ref().is_ok_and(|parsed| parsed.is_blank)
    }
}
