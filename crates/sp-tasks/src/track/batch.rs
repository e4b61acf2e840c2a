//! Tracks a folder of sequences, from file to file.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use sp_core::Progress;
use sp_io::{Encoding, Error, Input, Output, Result};

use super::format::{Kind, Rows, write_box};
use super::{Detection, TrackBox, Tracker, draw};

/// Which sequences to track, and where to write the results.
#[derive(Debug, Clone)]
#[must_use]
pub struct Batch {
    input: PathBuf,
    out: PathBuf,
    pictures: Option<PathBuf>,
    encoding: Encoding,
}

impl Batch {
    /// `input` is a folder of sequences, one sequence's folder, or a file of detections. Each gets
    /// `SEQUENCE.txt` in the folder `out`. For a single sequence, `out` may be `-`.
    pub fn new(input: impl Into<PathBuf>, out: impl Into<PathBuf>) -> Self {
        Self { input: input.into(), out: out.into(), pictures: None, encoding: Encoding::default() }
    }

    /// Also draws each sequence's tracks, as `SEQUENCE.svg` in this folder.
    pub fn pictures(self, folder: impl Into<PathBuf>) -> Self {
        Self { pictures: Some(folder.into()), ..self }
    }

    /// The encoding of the detections' files.
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }
}

impl Tracker {
    /// Tracks the sequences in parallel, and returns their number. A file in the order of its frames
    /// is never held whole.
    pub fn track_files(&self, batch: &Batch, progress: &dyn Progress) -> Result<usize> {
        let sequences = Kind::Detections.find(&batch.input)?;
        let is_piped = batch.out == Path::new("-");
        if is_piped && sequences.len() > 1 {
            return Err(Error::new("several sequences cannot share standard output")
                .with_help("name a folder with --out"));
        }
        for folder in batch.pictures.iter().chain((!is_piped).then_some(&batch.out)) {
            std::fs::create_dir_all(folder).map_err(|error| Error::io(folder, error))?;
        }
        progress.stage("tracking", Some(sequences.len() as u64));
        let track = |(name, file): &(String, PathBuf)| {
            let path =
                if is_piped { batch.out.clone() } else { batch.out.join(format!("{name}.txt")) };
            Output::check(&path, [file])?;
            let (mut out, mut drawn) = (Output::create(path)?, Vec::new());
            self.track_file(&Input::from(file).encoding(batch.encoding), progress, |found| {
                drawn.extend(batch.pictures.as_ref().map(|_| found));
                write_box(&mut out, &found)
            })?;
            if let Some(folder) = &batch.pictures {
                let mut picture = Output::create(folder.join(format!("{name}.svg")))?;
                picture.write_all(draw(name, &drawn).as_bytes())?;
                picture.commit()?;
            }
            progress.advance(1);
            out.commit()
        };
        sequences.par_iter().map(track).collect::<Vec<_>>().into_iter().collect::<Result<()>>()?;
        Ok(sequences.len())
    }

    fn track_file(
        &self,
        input: &Input,
        progress: &dyn Progress,
        emit: impl FnMut(TrackBox) -> Result<()>,
    ) -> Result<()> {
        let is_in_order = input.is_stream() || is_in_order(input)?;
        let mut rows = Rows::open(input)?;
        let (mut count, mut ranks, mut has_vectors) = (0.0, 0.0, false);
        let detections =
            std::iter::from_fn(|| rows.next_detection(self.settings.appearance).transpose())
                .inspect(|found| {
                    if let Ok(Detection { score, appearance, .. }) = found {
                        (count, ranks) = (count + 1.0, ranks + self.settings.rank(*score));
                        has_vectors |= !appearance.is_empty();
                    }
                });
        if is_in_order {
            self.track_stream(detections, emit)?;
        } else {
            self.track(&detections.collect::<Result<Vec<_>>>()?)?.into_iter().try_for_each(emit)?;
        }
        let (name, scores) = (input.name().display(), &self.settings.scores);
        if count >= 20.0 && !(0.05..=0.95).contains(&(ranks / count)) {
            let (least, most) = (scores[0], scores[scores.len() - 1]);
            progress.warn(&format!("{name}: its scores are unlike those in training, which ran from {least} to {most}; train on this detector's output"));
        }
        if has_vectors && self.settings.appearance == 0 {
            progress.warn(&format!(
                "{name}: its appearance vectors are ignored, as the model was trained without any"
            ));
        }
        Ok(())
    }
}

fn is_in_order(input: &Input) -> Result<bool> {
    let (mut rows, mut last) = (Rows::open(input)?, 0);
    while let Some(found) = rows.next_detection(0)? {
        if std::mem::replace(&mut last, found.frame) > found.frame {
            return Ok(false);
        }
    }
    Ok(true)
}
