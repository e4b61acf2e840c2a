//! Averages a column of a table, however a spreadsheet saved it.

use sp_io::table::{Numbers, TableOptions};
use sp_io::{Input, Output, Result};

fn main() -> Result<()> {
    // A title, semicolons, decimal commas and Windows line ends. `Input::from(path)` reads a file.
    let text = "Survey of 2020\r\n\r\nname;height\r\nAda;1,65\r\nBob;\r\nEve;1,81\r\n";
    let mut table = TableOptions::new().open(Input::text("people", text).lines()?)?;
    let (column, rows) = (table.column("height")?, table.rows()?);

    let mut numbers = Numbers::new(None);
    rows.iter().for_each(|row| numbers.learn(row.cell(column)));
    let mut heights = Vec::new();
    for row in rows.iter().filter(|row| !row.cell(column).is_empty()) {
        let height = numbers.parse(row.cell(column)).map_err(|e| e.at(table.name(), row.line()))?;
        heights.extend(height);
    }

    let mut out = Output::stdout();
    writeln!(out, "mean height: {:.2}", heights.iter().sum::<f64>() / heights.len() as f64)?;
    out.commit()
}
