//! `sp classify`.

mod demo;
mod eval;
mod predict;
mod train;

use std::path::Path;

use clap::{Args, ValueEnum};
use sp_io::table::DecimalMark;
use sp_tasks::classify::{Format, Source};

pub use self::demo::demo;
use crate::options::{TableLayout, TextOptions};
use crate::training::set;
use crate::verbs::Verbs;

pub type Command = Verbs<train::Train, predict::Predict, eval::Eval>;

/// How a file of rows is written.
#[derive(Args, Clone)]
struct FileOptions {
    #[command(flatten)]
    layout: TableLayout,
    /// What stands before the fraction of a table's numbers [default: found out]
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// Add N to each index of a LIBSVM file, to count as the training file does
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    shift_indices: Option<i32>,
    #[command(flatten)]
    text: TextOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Decimal {
    Point,
    Comma,
}

impl FileOptions {
    fn source(&self, path: &Path) -> Source {
        let mark = self.decimal.map(|decimal| match decimal {
            Decimal::Point => DecimalMark::Point,
            Decimal::Comma => DecimalMark::Comma,
        });
        let mut source = Source::from(path).encoding(self.text.encoding);
        source = set(source, self.layout.separator, Source::separator);
        source = set(source, self.layout.skip_lines, Source::skip_lines);
        source = set(source, mark, Source::decimal);
        source = set(source, self.shift_indices, Source::shift_indices);
        source = set(source, self.layout.case, Source::case);
        source = self.layout.not_missing.iter().fold(source, Source::not_missing);
        source = self.layout.missing.iter().fold(source, Source::missing);
        if self.layout.no_header { source.no_header() } else { source }
    }
}

/// Where a file has its labels.
#[derive(Args)]
struct LabelOptions {
    /// The table's column of labels. If repeated, each such column says 1 or 0 to its own name
    #[arg(long, value_name = "COLUMN")]
    label: Vec<String>,
    /// The label column holds any number of labels, with this character between them
    #[arg(long, value_name = "CHAR")]
    label_separator: Option<char>,
    /// The file's format [default: found out]
    #[arg(long)]
    format: Option<FormatName>,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    Libsvm,
    Csv,
}

impl LabelOptions {
    fn apply(&self, source: Source) -> Source {
        let format = self.format.map(|name| match name {
            FormatName::Libsvm => Format::Libsvm,
            FormatName::Csv => Format::Csv,
        });
        let source = self.label.iter().fold(set(source, format, Source::format), Source::label);
        set(source, self.label_separator, Source::label_separator)
    }
}
