//! Scores by sequence, and the tracks of the worst sequences beside their gold.

use std::path::Path;

use rayon::prelude::*;
use sp_io::{Encoding, Result, counted};

use super::evaluate::{pair_files, read_pair};
use super::{Evaluation, Scores, Sequence, TrackBox, Tracker, draw, evaluate};
use crate::review::Worst;
use crate::{Exhibit, Review};

/// [`evaluate`], with a review.
pub fn review(
    gold: impl AsRef<Path>,
    predicted: impl AsRef<Path>,
    encoding: Encoding,
) -> Result<(Evaluation, Review)> {
    let evaluation = evaluate(&gold, &predicted, encoding)?;
    let (pairs, _) = pair_files(gold.as_ref(), predicted.as_ref())?;
    let review = go_through(&evaluation.sequences, |place| read_pair(&pairs[place].1, encoding))?;
    Ok((evaluation, review))
}

impl Tracker {
    /// Tracks annotated videos, and scores and reviews the result.
    pub fn review(&self, sequences: &[Sequence]) -> Result<(Scores, Review)> {
        let both = |video: &Sequence| Ok([video.truth.clone(), self.track(&video.detections)?]);
        let score = |video: &Sequence| {
            Ok((video.name.clone(), Scores::of(&video.truth, &self.track(&video.detections)?)?))
        };
        let each = sequences.par_iter().map(score).collect::<Result<Vec<_>>>()?;
        let review = go_through(&each, |place| both(&sequences[place]))?;
        Ok((each.into_iter().map(|(_, scores)| scores).sum(), review))
    }
}

/// `boxes` gives a sequence's gold and its prediction.
fn go_through(
    each: &[(String, Scores)],
    boxes: impl Fn(usize) -> Result<[Vec<TrackBox>; 2]>,
) -> Result<Review> {
    let mut worst = Worst::default();
    each.iter()
        .enumerate()
        .for_each(|(place, (_, scores))| worst.offer(1.0 - scores.mota(), || place));
    let exhibit = |place: usize| {
        let ((name, scores), [gold, predicted]) = (&each[place], boxes(place)?);
        let (missed, false_boxes) = (scores.misses(), scores.false_positives());
        let changes = counted(scores.switches(), "change");
        let caption =
            format!("{name}: {missed} missed, {false_boxes} false, {changes} of identity");
        Ok((caption, Exhibit::Svg(draw("gold", &gold) + &draw("predicted", &predicted))))
    };
    let row = |(name, scores): &(String, Scores)| {
        (name.clone(), scores.boxes(), vec![scores.mota(), scores.idf1(), scores.hota()])
    };
    Ok(Review {
        columns: vec!["sequence", "boxes", "MOTA", "IDF1", "HOTA"],
        rows: each.iter().map(row).collect(),
        worst: worst.into_vec().into_iter().map(exhibit).collect::<Result<_>>()?,
    })
}
