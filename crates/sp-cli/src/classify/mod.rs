//! `sp classify`.

mod demo;
mod eval;
mod predict;
mod train;

use std::path::Path;

use clap::{Args, Subcommand, ValueEnum};
use sp_io::table::DecimalMark;
use sp_io::{ModelFile, Result};
use sp_tasks::classify::{Classifier, Format, Source};

pub use self::demo::demo;
use crate::Failure;
use crate::inspect::Contents;
use crate::options::{TableLayout, TextOptions};
use crate::training::set;

#[derive(Subcommand)]
pub enum Command {
    /// Train a classifier on labelled rows, in LIBSVM or CSV
    Train(Box<train::Train>),
    /// Print a line of labels for each row
    Predict(predict::Predict),
    /// Score predicted labels against the right ones: accuracy, precision, recall and f1
    Eval(eval::Eval),
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        match self {
            Self::Train(train) => train.run(),
            Self::Predict(predict) => Ok(predict.run()?),
            Self::Eval(eval) => Ok(eval.run()?),
        }
    }
}

pub fn describe(file: &ModelFile) -> Result<Contents> {
    Ok(contents(&Classifier::from_model_file(file)?))
}

fn contents(classifier: &Classifier) -> Contents {
    Contents { settings: classifier.describe(), weights: classifier.named_weights() }
}

/// How a file of rows is written.
#[derive(Args)]
struct FileOptions {
    #[command(flatten)]
    layout: TableLayout,
    /// What stands before the fraction of a table's numbers [default: found out]
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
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
