//! Scores a folder of predicted masks against a folder of gold ones.

use std::path::{Path, PathBuf};

use super::format::{Coding, Folder, PICTURES, Survey, shown};
use super::{MaskOptions, Scores, in_order};
use crate::{Error, Input, Result};

/// What [`evaluate`] found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Evaluation {
    /// The counts, whose labels are places in `classes`.
    pub scores: Scores,
    /// Each class's name, and its value in the masks unless that is a colour.
    pub classes: Vec<(String, Option<u32>)>,
    /// The number of masks that were scored.
    pub pictures: usize,
    /// The number of gold masks that were not, for want of a prediction.
    pub unscored: usize,
}

/// An [`Evaluation`], and what it was made of.
pub(super) struct Comparison {
    pub evaluation: Evaluation,
    pub coding: Coding,
    /// Each gold mask and its prediction, with their own scores.
    pub pairs: Vec<([PathBuf; 2], Scores)>,
}

/// Scores every predicted mask, or those that `list` names. The gold folder may hold more, as
/// VOC's does.
pub fn evaluate(
    gold: impl AsRef<Path>,
    predicted: impl AsRef<Path>,
    list: Option<&Input>,
    options: &MaskOptions,
) -> Result<Evaluation> {
    Ok(compare(gold.as_ref(), predicted.as_ref(), list, options)?.evaluation)
}

pub(super) fn compare(
    gold: &Path,
    predicted: &Path,
    list: Option<&Input>,
    options: &MaskOptions,
) -> Result<Comparison> {
    let (gold, predicted) = (Folder::open(gold, PICTURES)?, Folder::open(predicted, PICTURES)?);
    let answers = predicted.select(list)?;
    let truth = |&answer: &&Path| {
        gold.partner(answer)?.ok_or_else(|| {
            let error = Error::new(format!("this mask has no gold mask in {}", shown(&gold.path)));
            error
                .in_file(answer)
                .with_help("give the gold folder first, or name the masks to score with --list")
        })
    };
    let truths = answers.iter().map(truth).collect::<Result<Vec<_>>>()?;
    let survey = Survey::take(&truths, options)?;
    let own = survey.coding(options, &[])?;
    let found = Survey::take(&answers, options)?.values_like(&own)?;
    if [(&[0, 1], 255), (&[0, 255], 1)]
        .iter()
        .any(|(gold, other)| own.values == **gold && found.iter().eq(&[0, *other]))
    {
        let message = format!("these masks hold {found:?}, and the gold ones {:?}", own.values);
        return Err(Error::new(message)
            .in_file(&predicted.path)
            .with_help("to take all but 0 as the foreground, pass --threshold 1"));
    }
    if own.values.is_empty() {
        return Err(
            Error::new("there is nothing to score: every gold pixel is void").in_file(&gold.path)
        );
    }
    let coding = survey.coding(options, &found)?;
    let scores = in_order(answers.len(), |place| {
        let (gold, predicted, mut scores) =
            (coding.read(truths[place])?, coding.read(answers[place])?, Scores::default());
        scores
            .add(&gold, &predicted)
            .map(|()| scores)
            .map_err(|error| error.in_file(answers[place]))
    })?;
    let evaluation = Evaluation {
        scores: scores.iter().fold(Scores::default(), Scores::merged),
        classes: coding
            .names
            .iter()
            .enumerate()
            .map(|(class, name)| (name.clone(), coding.number(class)))
            .collect(),
        pictures: answers.len(),
        unscored: if list.is_some() { 0 } else { gold.len().saturating_sub(answers.len()) },
    };
    let paths = truths.iter().zip(&answers).map(|(gold, found)| [gold, found].map(PathBuf::from));
    Ok(Comparison { evaluation, coding, pairs: paths.zip(scores).collect() })
}
