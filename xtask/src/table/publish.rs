//! Tables as files: a page with their plots, Markdown for the docs, and JSON for programs.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use sp_report::Page;
use sp_tasks::Exhibit;
use sp_tasks::sp_io::Output;

use super::{Cell, Table};

/// Writes `index.html`, `tables.md` and `figures.json`. `left_out` says what did not run, and why.
pub fn publish(title: &str, tables: &[Table], left_out: &[String], folder: &Path) -> Result<()> {
    let (mut page, mut markdown) = (Page::new(title), Output::create(folder.join("tables.md"))?);
    page.text("Beneath a figure stand the range that it must lie in, and what others measured.");
    writeln!(markdown, "# {title}\n")?;
    for line in left_out {
        page.text(line);
        writeln!(markdown, "{line}\n")?;
    }
    for table in tables {
        table.show(&mut page);
        writeln!(markdown, "{table}")?;
    }
    page.save(folder.join("index.html"))?;
    markdown.commit()?;

    let mut out = Output::create(folder.join("figures.json"))?;
    let tables = Value::from_iter(tables.iter().map(Table::to_json));
    writeln!(out, "{:#}", json!({ "title": title, "left_out": left_out, "tables": tables }))?;
    Ok(out.commit()?)
}

impl Table {
    fn show(&self, page: &mut Page) {
        use sp_report::Cell::{Fault, Figure, Text};
        let shown = |cell: &Cell| match cell {
            Cell::Text(text) => Text(text.clone()),
            Cell::Figure(figure) if figure.missed() => {
                Fault(format!("{} MISSED", figure.shown()), figure.remarks())
            }
            Cell::Figure(figure) => Figure(figure.shown(), figure.remarks()),
        };
        let row = |(label, cells): &(String, Vec<Cell>)| {
            [Text(label.clone())].into_iter().chain(cells.iter().map(shown)).collect()
        };
        let header = Vec::from_iter(self.header.iter().map(String::as_str));
        page.heading(&self.title);
        page.table(&header, &Vec::from_iter(self.rows.iter().map(row)));
        page.charts(&self.charts);
        for (caption, exhibit) in &self.exhibits {
            match exhibit {
                Exhibit::Svg(svg) => page.drawing(caption, svg),
                Exhibit::Pictures(pictures) => page.pictures(caption, pictures),
                _ => page.text(caption),
            }
        }
    }

    fn to_json(&self) -> Value {
        let value = |cell: &Cell| match cell {
            Cell::Text(text) => json!(text),
            Cell::Figure(figure) => figure.to_json(),
        };
        let row = |(label, cells): &(String, Vec<Cell>)| {
            let values = [json!(label)].into_iter().chain(cells.iter().map(value));
            Value::from_iter(self.header.iter().cloned().zip(values))
        };
        let rows = Value::from_iter(self.rows.iter().map(row));
        json!({ "title": self.title, "rows": rows, "plots": self.charts })
    }
}

#[cfg(test)]
mod tests {
    use sp_report::Chart;

    use super::*;

    #[test]
    fn all_three_files_tell_of_misses_peers_and_skips() -> Result<()> {
        let (folder, mut table) = (tempfile::tempdir()?, crate::table::tests::table(0.07, 5.0));
        table.plot(Chart::new("x", "y").line("rise", [(1.0, 2.0), (2.0, 3.0)]));
        publish("All", &[table], &["Skipped one: no data".into()], folder.path())?;
        let read = |name| std::fs::read_to_string(folder.path().join(name));
        for text in [read("index.html")?, read("tables.md")?] {
            let told = ["MISSED", "≤ 6.00%", "a peer: 1.00×", "Skipped one: no data"];
            assert!(told.iter().all(|part| text.contains(part)), "{text}");
        }
        assert!(read("index.html")?.contains("<svg"));
        let all: Value = serde_json::from_str(&read("figures.json")?)?;
        let error = json!({ "value": 0.07, "range": [null, 0.06], "missed": true, "beside": [] });
        assert_eq!(all["tables"][0]["rows"][0]["error"], error);
        assert_eq!(all["tables"][0]["plots"][0]["lines"][0]["points"][1], json!([2.0, 3.0]));
        Ok(())
    }
}
