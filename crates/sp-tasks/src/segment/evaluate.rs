//! Scores a folder of predicted masks against a folder of gold ones.

use std::path::Path;

use super::format::{Folder, PICTURES, Survey, shown};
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

/// Scores every predicted mask, or those that `list` names. The gold folder may hold more, as
/// VOC's does.
pub fn evaluate(
    gold: impl AsRef<Path>,
    predicted: impl AsRef<Path>,
    list: Option<&Input>,
    options: &MaskOptions,
) -> Result<Evaluation> {
    let (gold, predicted) =
        (Folder::open(gold.as_ref(), PICTURES)?, Folder::open(predicted.as_ref(), PICTURES)?);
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
    Ok(Evaluation {
        scores: scores.iter().fold(Scores::default(), Scores::merged),
        classes: coding
            .names
            .iter()
            .enumerate()
            .map(|(class, name)| (name.clone(), coding.number(class)))
            .collect(),
        pictures: answers.len(),
        unscored: if list.is_some() { 0 } else { gold.len().saturating_sub(answers.len()) },
    })
}
