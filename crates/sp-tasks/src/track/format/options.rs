//! What a file's columns hold, where they could be read in two ways.

use sp_io::{Encoding, Input};

/// What the four numbers of a box are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Boxes {
    /// Left, top, width and height, as MOTChallenge has them.
    Sizes,
    /// Left, top, right and bottom.
    Corners,
}

/// Whose rules say which rows of a ground truth count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Benchmark {
    /// All rows that are not flagged 0, whatever their class.
    Mot15,
    /// Only pedestrians, and boxes on distractors are forgiven. MOT16 has the same rules.
    Mot17,
    /// As MOT17, with vehicles that have no motor among the distractors.
    Mot20,
}

/// How detections and tracks are read. An [`Encoding`] converts into it.
#[derive(Debug, Clone, Copy, Default)]
#[must_use]
pub struct ReadOptions {
    encoding: Encoding,
    pub(super) boxes: Option<Boxes>,
    pub(super) ignore_classes: bool,
    pub(super) benchmark: Option<Benchmark>,
}

impl From<Encoding> for ReadOptions {
    fn from(encoding: Encoding) -> Self {
        Self::default().encoding(encoding)
    }
}

impl ReadOptions {
    /// The encoding of the files that are found in a folder.
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// By default boxes are sizes, and those that look like corners are refused. Where a ground
    /// truth is read beside another file, one that cannot hold corners is still read as sizes.
    pub fn boxes(self, boxes: Boxes) -> Self {
        Self { boxes: Some(boxes), ..self }
    }

    /// Takes detections of several classes as one. By default they are refused.
    pub fn ignore_classes(self, ignore_classes: bool) -> Self {
        Self { ignore_classes, ..self }
    }

    /// By default it follows from a sequence's name and its ground truth's classes.
    pub fn benchmark(self, benchmark: Benchmark) -> Self {
        Self { benchmark: Some(benchmark), ..self }
    }

    pub(crate) fn input(&self, file: &std::path::Path) -> Input {
        Input::from(file).encoding(self.encoding)
    }
}
