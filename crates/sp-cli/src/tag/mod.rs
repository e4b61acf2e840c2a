//! `sp tag`.

mod demo;
mod eval;
mod predict;
mod train;

use std::path::Path;

use clap::{Args, Subcommand, ValueEnum};
use sp_io::{Input, ModelFile, Result};
use sp_tasks::tag::{Field, Format, Source, Tagger};

pub use self::demo::demo;
use crate::Failure;
use crate::inspect::Contents;
use crate::options::TextOptions;

#[derive(Subcommand)]
pub enum Command {
    /// Train a tagger on labelled sentences
    Train(Box<train::Train>),
    /// Label each token, one line for each line read
    Predict(predict::Predict),
    /// Score predicted labels against gold ones: accuracy, and f1 over spans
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
    Ok(contents(&Tagger::from_model_file(file)?))
}

fn contents(tagger: &Tagger) -> Contents {
    Contents { settings: tagger.describe(), weights: tagger.named_weights() }
}

/// How a file of labelled sentences is written.
#[derive(Args)]
struct FileOptions {
    /// How the file is written [default: by its name and first lines]
    #[arg(long, ignore_case = true)]
    format: Option<FormatName>,
    /// The column of CoNLL-U that holds the labels [default: upos]
    #[arg(long, value_name = "COLUMN", ignore_case = true)]
    label: Option<FieldName>,
    #[command(flatten)]
    text: TextOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    /// Columns: the word first, the label last
    Conll,
    /// The ten columns of Universal Dependencies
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
        let source = Source::from(self.input(path));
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
