//! Scores one file of links against another, and looks for the mix-ups that would skew the score.

use sp_core::Progress;

use super::format::{LinkFile, Row, count_from_zero};
use super::{GoldLinks, Link, LinkSource, Scores};
use crate::{Error, Result};

/// Another reading of a file must gain this many matches before chance is ruled out.
const TELLING_MATCHES: usize = 3;

/// Scores predicted links against gold ones. Either file may be in either format, and every link
/// of `predicted` counts, sure or possible. Signs of swapped files or sides go to `progress`.
pub fn evaluate(
    gold: impl Into<LinkSource>,
    predicted: impl Into<LinkSource>,
    progress: &dyn Progress,
) -> Result<Scores> {
    let mut scores = Scores::default();
    let sentences = read_side_by_side(gold.into(), predicted.into(), progress)?;
    sentences.iter().for_each(|(gold, links)| scores.add(gold, links));
    Ok(scores)
}

pub(super) fn read_side_by_side(
    gold: LinkSource,
    predicted: LinkSource,
    progress: &dyn Progress,
) -> Result<Vec<(GoldLinks, Vec<Link>)>> {
    let (gold, predicted) = (LinkFile::read(gold)?, LinkFile::read(predicted)?);
    if gold.entries().next().is_none() {
        return Err(Error::new("there are no gold links to score against").in_file(gold.name()));
    }
    let sentences = side_by_side(&gold, &predicted)?;
    let matches = |reread: fn(Link) -> Option<Link>| {
        let found = sentences.iter().flat_map(|(gold, links)| {
            links.iter().filter(move |&&link| reread(link).is_some_and(|link| gold.allows(link)))
        });
        found.count()
    };
    let as_read = matches(Some);
    let count_from_one =
        |link: Link| Some(Link::new(link.source.checked_add(1)?, link.target.checked_add(1)?));
    if gold.may_count_from_one() && matches(count_from_one) >= as_read + TELLING_MATCHES {
        return Err(counts_from_one(&gold, "--one-based", "--zero-based"));
    }
    if predicted.may_count_from_one() && matches(count_from_zero) >= as_read + TELLING_MATCHES {
        return Err(counts_from_one(&predicted, "--predicted-one-based", "--predicted-zero-based"));
    }
    if matches(|link| Some(link.swapped())) >= as_read + as_read / 4 + TELLING_MATCHES {
        progress.warn("the files agree far better with the sides of one swapped; if the gold names the target word first, pass --swap-links");
    }
    let has_possible = |file: &LinkFile| file.entries().any(|entry| !entry.sure);
    if has_possible(&predicted) && !has_possible(&gold) {
        let name = predicted.name().display();
        progress.warn(&format!("only {name} has possible links; if it is the gold, name it first"));
    }
    Ok(sentences)
}

/// Each sentence's gold and predicted links.
fn side_by_side(gold: &LinkFile, predicted: &LinkFile) -> Result<Vec<(GoldLinks, Vec<Link>)>> {
    let rows: Vec<(Option<&Row>, Option<&Row>)> = match (gold.is_naacl, predicted.is_naacl) {
        (true, false) => along(gold, predicted)?.into_iter().zip(own_rows(predicted)).collect(),
        (false, _) => own_rows(gold).zip(along(predicted, gold)?).collect(),
        (true, true) => {
            if let Some((number, row)) =
                predicted.rows.iter().find(|(number, _)| !spans(gold, **number))
            {
                return Err(Error::new(format!(
                    "{} has no sentence {number}",
                    gold.name().display()
                ))
                .at(predicted.name(), row.line)
                .with_help("both files must number their sentences alike"));
            }
            let only_predicted =
                predicted.rows.keys().filter(|number| !gold.rows.contains_key(number));
            gold.rows
                .keys()
                .chain(only_predicted)
                .map(|n| (gold.rows.get(n), predicted.rows.get(n)))
                .collect()
        }
    };
    let links = |row: Option<&Row>| row.map(Row::gold).unwrap_or_default();
    Ok(rows
        .into_iter()
        .map(|(gold, predicted)| (links(gold), links(predicted).all().collect()))
        .collect())
}

fn own_rows(file: &LinkFile) -> impl Iterator<Item = Option<&Row>> {
    file.rows.values().map(Some)
}

/// The rows of `file`, one for each line of the Pharaoh file `lines`.
fn along<'a>(file: &'a LinkFile, lines: &LinkFile) -> Result<Vec<Option<&'a Row>>> {
    file.by_line(
        lines.name(),
        &Vec::from_iter(lines.rows.values().map(|row| !row.entries.is_empty())),
    )
}

/// Whether `number` lies within the file's sentences. One without links need not be listed.
fn spans(file: &LinkFile, number: u64) -> bool {
    file.rows.range(..=number).next().is_some() && file.rows.range(number..).next().is_some()
}

fn counts_from_one(file: &LinkFile, yes: &str, no: &str) -> Error {
    Error::new(
        "this file seems to count from 1: no link uses index 0, and lowered by one they match more",
    )
    .in_file(file.name())
    .with_help(format!("pass {yes} if it does, and {no} if it does not"))
}
