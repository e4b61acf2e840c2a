//! Rows of a table that would pass for examples, and lists of labels that would pass for classes.

use std::collections::{BTreeMap, BTreeSet};

use sp_io::table::{Grid, Numbers, Record, Table, Value};
use sp_io::{Error, Result, quoted};

use crate::classify::labels::key;

/// In fewer rows, a label may well occur only once.
const TELLING_ROWS: usize = 20;

pub(super) fn value(numbers: &Numbers, cell: &str) -> Value {
    numbers.parse(cell).ok().flatten().map_or_else(|| Value::of(cell), Value::from)
}

/// Refuses totals and a second header in these columns, unless their row is left out anyway.
pub(super) fn check_rows(
    table: &Table,
    records: &[Record],
    columns: &[usize],
    numbers: &Numbers,
    is_left_out: impl Fn(usize) -> bool,
) -> Result<()> {
    let value = |row: usize, column: usize| value(numbers, records[row].cell(columns[column]));
    match Grid::new(records.len(), columns.len(), value).check() {
        Err((row, error)) if !is_left_out(row) => Err(error.at(table.name(), records[row].line())),
        _ => Ok(()),
    }
}

/// Refuses a last row whose class is the only one of a single row, as under a row of means.
pub(super) fn check_last_class(labels: &[Vec<String>]) -> Result<()> {
    let mut counts = BTreeMap::<_, usize>::new();
    labels.iter().flatten().for_each(|label| *counts.entry(key(label)).or_default() += 1);
    let singles = Vec::from_iter(counts.iter().filter(|(_, rows)| **rows == 1));
    match (&singles[..], labels.last().and_then(|set| set.first())) {
        (&[(single, _)], Some(last))
            if labels.len() >= TELLING_ROWS && counts.len() > 2 && *single == key(last) =>
        {
            Err(Error::new(format!("only this last row has the label {}", quoted(last))).with_help(
                "if it holds totals or a note, remove it; if it is data, move it in among the other rows",
            ))
        }
        _ => Ok(()),
    }
}

/// Refuses a column that was only taken for being the last, if most of its cells differ.
pub(super) fn check_classes(labels: &[Vec<String>], column: &str) -> Result<()> {
    let classes = BTreeSet::from_iter(labels).len();
    if classes <= TELLING_ROWS || 2 * classes <= labels.len() {
        return Ok(());
    }
    let (column, rows) = (quoted(column), labels.len());
    Err(Error::new(format!("the last column, {column}, has {classes} values in {rows} rows"))
        .with_help("name the column of the labels with --label"))
}

/// Refuses a class that seems to be a list of others.
pub(super) fn check_lists(labels: &[Vec<String>], column: &str) -> Result<()> {
    let classes = BTreeSet::from_iter(labels.iter().flatten().map(String::as_str));
    for class in &classes {
        let has_class = |&separator: &char| {
            class.contains(separator)
                && class.split(separator).any(|piece| classes.contains(piece.trim()))
        };
        let separator = ",;|".chars().find(has_class).or(class.starts_with("['").then_some(','));
        if let Some(separator) = separator {
            let error =
                Error::new(format!("{} may be one class, or several labels", quoted(class)));
            return Err(error.with_help(format!(
                "for several, pass --label-separator '{separator}'; for one, pass --categorical \
                 '{column}'"
            )));
        }
    }
    Ok(())
}
