//! Columns that only number the rows, and rows that only sum the others.

use sp_io::table::{Grid, Value, is_unnamed};
use sp_io::{Error, Result, quoted};

use super::{Examples, Row};

/// The note for a column that is left out because it numbers the rows. Where they were once sorted by
/// class, it would give the labels away in training and nowhere else.
pub(super) fn row_numbers(
    name: &str,
    rows: usize,
    value: impl Fn(usize) -> Value,
) -> Option<String> {
    let column = Grid::new(rows, 1, |row, _| value(row));
    let lower = name.to_lowercase();
    let is_named_so = ["id", "index", "level_0", "row"].contains(&&*lower)
        || ["_id", " id", "Id", "ID"].iter().any(|ending| name.ends_with(ending));
    let cause = if is_unnamed(name) {
        "is a column that had no name"
    } else if column.counts_rows(0) {
        "counts the rows"
    } else if is_named_so && column.tells_rows_apart(0) {
        "holds the rows' ids"
    } else {
        return None;
    };
    Some(format!("{} {cause}, and is left out; --numeric '{name}' keeps it", quoted(name)))
}

impl Examples {
    /// Leaves out the features that number the rows, as a table's reader does with such columns.
    /// `names` are those of features 1, 2, 3, …, and the `numeric` ones are kept in any case.
    pub fn without_row_numbers(mut self, names: &[String], numeric: &[String]) -> Result<Self> {
        if let Some(unknown) = numeric.iter().find(|name| !names.contains(name)) {
            return Err(Error::new(format!("there is no column {}", quoted(unknown))));
        }
        for (index, name) in (1..).zip(names).filter(|_| names.len() > 1) {
            let value = |row: usize| self.rows[row].value(index).into();
            if !numeric.contains(name)
                && let Some(note) = row_numbers(name, self.rows.len(), value)
            {
                self.warnings.push(note);
                self.rows.iter_mut().for_each(|row| row.remove(index));
            }
        }
        Ok(self)
    }

    /// Refuses rows from memory that begin or end with their totals.
    pub(super) fn check_totals(&self) -> Result<()> {
        let ends = [self.rows.first(), self.rows.last()];
        let mut indices =
            Vec::from_iter(ends.into_iter().flatten().flat_map(Row::iter).map(|f| f.0));
        indices.sort_unstable();
        indices.dedup();
        let value = |row: usize, column: usize| self.rows[row].value(indices[column]).into();
        Grid::new(self.rows.len(), indices.len(), value).check().map_err(|(row, error)| {
            let which = if row == 0 { "first" } else { "last" };
            Error::new(format!("the {which} row holds the totals of the others"))
                .with_help(error.help().unwrap_or_default())
        })
    }
}
