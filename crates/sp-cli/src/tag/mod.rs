//! `sp tag`.

mod demo;
mod eval;
mod predict;
mod train;

use std::path::Path;

use clap::{Args, ValueEnum};
use sp_io::Input;
use sp_tasks::tag::{Column, Field, Format, Source};

pub use self::demo::demo;
use crate::options::TextOptions;
use crate::verbs::Verbs;

pub type Command = Verbs<train::Train, predict::Predict, eval::Eval>;

/// How a file of labelled sentences is written.
#[derive(Args)]
struct FileOptions {
    /// How the file is written [default: by its name and first lines]
    #[arg(long, ignore_case = true)]
    format: Option<FormatName>,
    /// The column of CoNLL-U that holds the labels [default: upos]
    #[arg(long, value_name = "COLUMN", ignore_case = true, conflicts_with = "label_column")]
    label: Option<FieldName>,
    #[command(flatten)]
    columns: ColumnOptions,
    #[command(flatten)]
    text: TextOptions,
}

/// Which column of a file is which.
#[derive(Args)]
struct ColumnOptions {
    /// The column of the words: a number from 1, or a heading
    #[arg(long, value_name = "N|NAME")]
    word_column: Option<Column>,
    /// The column of the labels: a number from 1, or a heading
    #[arg(long, value_name = "N|NAME")]
    label_column: Option<Column>,
    /// The column in which a new value begins a sentence
    #[arg(long, value_name = "N|NAME")]
    sentence_column: Option<Column>,
}

impl ColumnOptions {
    fn source(&self, input: Input) -> Source<'static> {
        let source = Source::from(input);
        let source = self.word_column.iter().cloned().fold(source, Source::word_column);
        let source = self.label_column.iter().cloned().fold(source, Source::label_column);
        self.sentence_column.iter().cloned().fold(source, Source::sentence_column)
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    /// Columns or a table: by default the word first, the label last
    Conll,
    /// The ten columns of Universal Dependencies, or CoNLL-U Plus
    Conllu,
    /// The label, then `attribute` or `attribute:value`, with tabs between
    Crfsuite,
}

#[derive(Clone, Copy, ValueEnum)]
enum FieldName {
    Upos,
    Xpos,
    Feats,
    Deprel,
}

impl FileOptions {
    fn input(&self, path: &Path) -> Input {
        Input::from(path).encoding(self.text.encoding)
    }

    fn source(&self, path: &Path) -> Source<'static> {
        let source = self.columns.source(self.input(path));
        let source = match self.format {
            None => source,
            Some(FormatName::Conll) => source.format(Format::Conll),
            Some(FormatName::Conllu) => source.format(Format::Conllu),
            Some(FormatName::Crfsuite) => source.format(Format::Crfsuite),
        };
        match self.label {
            None => source,
            Some(FieldName::Upos) => source.field(Field::Upos),
            Some(FieldName::Xpos) => source.field(Field::Xpos),
            Some(FieldName::Feats) => source.field(Field::Feats),
            Some(FieldName::Deprel) => source.field(Field::Deprel),
        }
    }
}
