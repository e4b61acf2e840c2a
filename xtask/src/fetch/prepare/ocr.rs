//! Taskar's handwritten words, from PyStruct's pickle to his own columns and CRFsuite's format.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

use super::archive::{Array, member, unpickle};
use crate::gzip;

const PIXELS: usize = 16 * 8;
const TEST_FOLD: i64 = 0;

/// Each field has one item a word.
#[derive(Deserialize)]
struct Pickle {
    folds: Array,
    labels: Vec<Array>,
    data: Vec<Array>,
}

struct Word {
    fold: i64,
    /// From 0 for `a`.
    labels: Vec<i64>,
    pixels: Vec<u8>,
}

impl Word {
    fn letters(&self) -> impl Iterator<Item = (char, &[u8])> {
        let letters = self.labels.iter().map(|&label| char::from(b'a' + label as u8));
        letters.zip(self.pixels.chunks(PIXELS))
    }
}

pub fn prepare(upstream: &Path, set: &Path) -> Result<()> {
    let Pickle { folds, labels, data } = unpickle(&member(upstream, "letters.pickle")?)?;
    let mut words = Vec::new();
    for ((fold, labels), pixels) in
        folds.elements(i64::from_le_bytes)?.into_iter().zip(labels).zip(data)
    {
        let labels = labels.elements(i64::from_le_bytes)?;
        words.push(Word { fold, labels, pixels: pixels.elements(u8::from_le_bytes)? });
    }
    gzip::write(&set.join("letter.data.gz"), |out| write_columns(&words, out))?;
    let (test, train): (Vec<_>, Vec<_>) = words.into_iter().partition(|w| w.fold == TEST_FOLD);
    gzip::write(&set.join("train.crfsuite.gz"), |out| write_attributes(&train, out))?;
    gzip::write(&set.join("test.crfsuite.gz"), |out| write_attributes(&test, out))
}

/// A letter a line: its id, itself, the next letter's id, word id, position, fold and pixels.
fn write_columns(words: &[Word], out: &mut dyn Write) -> Result<()> {
    let mut id = 0;
    for (word_id, word) in (1..).zip(words) {
        for (position, (letter, pixels)) in (1..).zip(word.letters()) {
            id += 1;
            let next = if position == word.labels.len() { -1 } else { id + 1 };
            write!(out, "{id}\t{letter}\t{next}\t{word_id}\t{position}\t{}", word.fold)?;
            for pixel in pixels {
                write!(out, "\t{pixel}")?;
            }
            writeln!(out)?;
        }
    }
    Ok(())
}

/// A letter a line: itself, `bias` and the pixels that are set. A blank line ends a word.
fn write_attributes(words: &[Word], out: &mut dyn Write) -> Result<()> {
    for word in words {
        for (letter, pixels) in word.letters() {
            write!(out, "{letter}\tbias")?;
            for pixel in (0..PIXELS).filter(|&pixel| pixels[pixel] != 0) {
                write!(out, "\tp{pixel}")?;
            }
            writeln!(out)?;
        }
        writeln!(out)?;
    }
    Ok(())
}
