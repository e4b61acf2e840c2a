//! Tables of measured figures, with their plots and pictures. They print as Markdown.

mod figure;
mod publish;

use std::fmt;

use anyhow::{Result, ensure};
use comfy_table::presets::ASCII_MARKDOWN;
use sp_report::Chart;
use sp_tasks::Exhibit;

pub use self::figure::{Figure, Unit};
pub use self::publish::publish;

pub enum Cell {
    Text(String),
    Figure(Figure),
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_string())
    }
}

impl From<Figure> for Cell {
    fn from(figure: Figure) -> Self {
        Self::Figure(figure)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Figure(figure) => figure.fmt(f),
        }
    }
}

pub struct Table {
    title: String,
    header: Vec<String>,
    rows: Vec<(String, Vec<Cell>)>,
    charts: Vec<Chart>,
    exhibits: Vec<(String, Exhibit)>,
}

impl Table {
    /// `header` names the column of labels, then the columns of cells.
    pub fn new<'a>(title: &str, header: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            title: title.to_string(),
            header: header.into_iter().map(String::from).collect(),
            rows: Vec::new(),
            charts: Vec::new(),
            exhibits: Vec::new(),
        }
    }

    pub fn push(&mut self, label: &str, cells: impl IntoIterator<Item = impl Into<Cell>>) {
        let cells: Vec<Cell> = cells.into_iter().map(Into::into).collect();
        assert_eq!(1 + cells.len(), self.header.len(), "the row `{label}` does not fit the header");
        self.rows.push((label.to_string(), cells));
    }

    /// Adds a plot, which the page shows beneath the table.
    pub fn plot(&mut self, chart: Chart) {
        self.charts.push(chart);
    }

    /// The same for a drawing or for pictures.
    pub fn exhibit(&mut self, caption: &str, exhibit: Exhibit) {
        self.exhibits.push((caption.to_owned(), exhibit));
    }

    fn misses(&self) -> impl Iterator<Item = String> {
        self.rows.iter().flat_map(|(label, cells)| {
            let columns = self.header[1..].iter().zip(cells);
            let missed =
                columns.filter(|(_, cell)| matches!(cell, Cell::Figure(figure) if figure.missed()));
            missed.map(move |(column, cell)| format!("{label}, {column}: {cell}"))
        })
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut grid = comfy_table::Table::new();
        grid.load_style(ASCII_MARKDOWN).set_header(&self.header);
        for (label, cells) in &self.rows {
            grid.add_row(std::iter::once(label.clone()).chain(cells.iter().map(Cell::to_string)));
        }
        writeln!(f, "## {}\n\n{grid}", self.title)
    }
}

/// Fails with every figure that is outside its range.
pub fn check(tables: &[Table]) -> Result<()> {
    let misses: Vec<String> = tables.iter().flat_map(Table::misses).collect();
    ensure!(misses.is_empty(), "figures outside their ranges:\n{}", misses.join("\n"));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    pub fn table(error: f64, speed: f64) -> Table {
        let mut table = Table::new("Results", ["check", "error", "speed", "cost"]);
        let (error, speed) = (Unit::Fraction.of(error), Unit::Ratio.of(speed));
        table.push(
            "small",
            [error.clone().at_most(0.06), speed.clone().at_least(4.0), Unit::Seconds.of(2.6e-5)],
        );
        table.push(
            "large",
            [error.within(0.01..=0.1), speed.beside(1.0, "a peer"), Unit::Bytes.of(2.5e8)],
        );
        table
    }

    #[test]
    fn figures_stand_beside_their_ranges() {
        insta::assert_snapshot!(table(0.057, 3.0), @r"
        ## Results

        | check | error                   | speed                  | cost    |
        |-------|-------------------------|------------------------|---------|
        | small | 5.70% (≤ 6.00%)         | 3.00× (≥ 4.00×) MISSED | 26.0 µs |
        | large | 5.70% (1.00% to 10.00%) | 3.00× (a peer: 1.00×)  | 250 MB  |
        ");
    }

    #[test]
    fn a_figure_near_a_target_may_lie_on_either_side() {
        let near = |value| Unit::Decimals(2).of(value).near(200.0, 0.01);
        assert_eq!(near(198.5).to_string(), "198.50 (198.00 to 202.00)");
        assert_eq!([197.9, 201.9, 202.1].map(|value| near(value).missed()), [true, false, true]);
    }

    #[test]
    fn only_figures_outside_their_ranges_fail() {
        assert!(check(&[table(0.06, 4.0)]).is_ok());
        insta::assert_snapshot!(check(&[table(0.061, 4.0), table(0.0, f64::NAN)]).unwrap_err(), @r"
        figures outside their ranges:
        small, error: 6.10% (≤ 6.00%) MISSED
        small, speed: NaN× (≥ 4.00×) MISSED
        large, error: 0.00% (1.00% to 10.00%) MISSED
        large, speed: NaN× (a peer: 1.00×) MISSED
        ");
    }
}
