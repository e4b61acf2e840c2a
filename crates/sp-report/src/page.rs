//! A page, built from top to bottom.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sp_io::{Output, Result, visible};

use crate::Chart;

/// A second guard behind escaping: the page can run no script and fetch nothing.
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/// An HTML page that needs no other file.
#[derive(Debug, Clone)]
pub struct Page {
    title: String,
    blocks: Vec<Markup>,
}

/// What a table holds.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Cell {
    /// A name.
    Text(String),
    /// A figure, and a remark in small print beneath it.
    Figure(String, String),
    /// The same, marked as a fault.
    Fault(String, String),
    /// A fraction, shown in per cent over a bar.
    Share(f64),
}

impl Page {
    /// A page with only its title.
    pub fn new(title: &str) -> Self {
        Self { title: visible(title), blocks: Vec::new() }
    }

    /// Begins a section.
    pub fn heading(&mut self, text: &str) {
        self.blocks.push(html! { h2 { (visible(text)) } });
    }

    /// A paragraph.
    pub fn text(&mut self, text: &str) {
        self.blocks.push(html! { p { (visible(text)) } });
    }

    /// Names and values, as large tiles.
    pub fn tiles(&mut self, tiles: &[(String, String)]) {
        self.blocks.push(html! { .tiles { @for (name, value) in tiles {
            div { b { (visible(value)) } (visible(name)) }
        }}});
    }

    /// Names and values, as a list.
    pub fn facts(&mut self, facts: &[(String, String)]) {
        self.blocks.push(list(facts));
    }

    /// A table, with a name for each column.
    pub fn table(&mut self, header: &[&str], rows: &[Vec<Cell>]) {
        let figure = |class, value: &str, remark: &str| {
            html! { td class=(class) { (visible(value)) small { (visible(remark)) } } }
        };
        let is_text =
            |column| rows.iter().all(|row| matches!(row.get(column), Some(Cell::Text(_))));
        self.blocks.push(html! { .wide { table {
            tr { @for (column, name) in header.iter().enumerate() {
                th .figure[!is_text(column)] { (visible(name)) }
            }}
            @for row in rows { tr { @for cell in row { @match cell {
                Cell::Text(text) => td { bdi { (visible(text)) } },
                Cell::Figure(value, remark) => (figure("figure", value, remark)),
                Cell::Fault(value, remark) => (figure("figure fault", value, remark)),
                Cell::Share(share) => td .figure .share style={ "--share:" (percent(*share)) } {
                    (percent(*share))
                },
            }}}}
        }}});
    }

    /// Named numbers as bars, to the right or the left of zero.
    pub fn bars(&mut self, values: &[(String, f64)]) {
        let largest = values.iter().fold(f64::MIN_POSITIVE, |most, bar| most.max(bar.1.abs()));
        self.blocks.push(html! { table .bars { @for (name, value) in values { tr {
            td { bdi { (visible(name)) } }
            td .figure { (format!("{value:.4}")) }
            td { i .negative[*value < 0.0] style={ "width:" (percent(value.abs() / largest / 2.0)) } {} }
        }}}});
    }

    /// Plots side by side, as inline SVG. Those without a point are left out.
    pub fn charts(&mut self, charts: &[Chart]) {
        self.blocks.push(html! { .row { @for (svg, key) in charts.iter().filter_map(Chart::draw) {
            figure .chart { (PreEscaped(svg)) figcaption { @for (colour, name) in key {
                span { i style={ "background:" (colour) } {} (visible(name)) }
            }}}
        }}});
    }

    /// A drawing. `svg` goes into the page as it is, so its maker must have escaped its text.
    pub fn drawing(&mut self, caption: &str, svg: &str) {
        self.case(caption, html! { .wide { (PreEscaped(svg)) } });
    }

    /// Named JPEG pictures side by side.
    pub fn pictures(&mut self, caption: &str, pictures: &[(&str, Vec<u8>)]) {
        self.case(
            caption,
            html! { .row { @for (name, jpeg) in pictures { figure {
                img alt=(name) src={ "data:image/jpeg;base64," (BASE64_STANDARD.encode(jpeg)) };
                figcaption { (visible(name)) }
            }}}},
        );
    }

    /// Names and values under a caption.
    pub fn card(&mut self, caption: &str, facts: &[(String, String)]) {
        self.case(caption, list(facts));
    }

    /// Items, each given as its text, its right label and its predicted one.
    pub fn labels(&mut self, caption: &str, items: &[[String; 3]]) {
        self.case(
            caption,
            html! { .labels { @for [text, gold, predicted] in items {
                span .fault[gold != predicted] {
                    bdi { (visible(text)) }
                    small { (visible(gold)) }
                    @if gold != predicted { del { (visible(predicted)) } }
                }
            }}},
        );
    }

    fn case(&mut self, caption: &str, content: Markup) {
        self.blocks.push(html! { article { h3 { (visible(caption)) } (content) } });
    }

    /// The whole document.
    pub fn to_html(&self) -> String {
        let page = html! { (DOCTYPE) html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (self.title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { h1 { (self.title) } @for block in &self.blocks { (block) "\n" } }
        }};
        page.into_string()
    }

    /// Writes the document, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut out = Output::create(path)?;
        out.write_all(self.to_html().as_bytes())?;
        out.commit()
    }
}

fn list(facts: &[(String, String)]) -> Markup {
    html! { dl { @for (name, value) in facts {
        dt { (visible(name)) } dd { bdi { (visible(value)) } }
    }}}
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
