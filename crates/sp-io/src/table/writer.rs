//! Writes rows that this crate and spreadsheets both read as they were meant.

use std::borrow::Cow;

/// One line of CSV, without its line end. No cells make an empty line.
pub fn join(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut line = String::new();
    for (place, cell) in cells.into_iter().enumerate() {
        let cell = cell.as_ref();
        line.push_str(if place == 0 { "" } else { "," });
        // Also the other separators, which a reader might take this file to have.
        if cell.contains([',', ';', '\t', '|', '"', '\n', '\r']) {
            line.extend(["\"", &cell.replace('"', "\"\""), "\""]);
        } else {
            line.push_str(cell);
        }
    }
    line
}

/// Users' text for a cell: what a spreadsheet would run as a formula gets an apostrophe in front.
/// A [`Table`](super::Table) takes it off again.
pub fn as_text(cell: &str) -> Cow<'_, str> {
    if is_formula(cell) { format!("'{cell}").into() } else { cell.into() }
}

/// Undoes [`as_text`].
pub fn from_text(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(cell)
}

fn is_formula(cell: &str) -> bool {
    let bare = cell.trim_start_matches('\'').trim_start();
    bare.len() > 1 && bare.starts_with(['=', '+', '-', '@']) && bare.parse::<f64>().is_err()
}
