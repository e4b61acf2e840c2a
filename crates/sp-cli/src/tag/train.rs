use std::path::PathBuf;

use clap::Args;
use sp_tasks::tag::{Tagger, Template};

use super::FileOptions;
use super::eval::figures;
use crate::Failure;
use crate::html::Reviewed;
use crate::options::count;
use crate::training::{Generative, TrainOptions};
use crate::verbs::Verb;

/// Train a tagger on labelled sentences
#[derive(Args)]
pub struct Train {
    /// Labelled sentences: a token a line, and a blank line after each sentence
    file: PathBuf,
    #[command(flatten)]
    file_options: FileOptions,
    /// A CRF++ template, which makes attributes of the columns [default: built-in features]
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// Give a weight to every attribute–label pair and transition, seen in training or not
    #[arg(long)]
    all_pairs: bool,
    /// Leave out the attributes that occur fewer times
    #[arg(long, value_name = "N", value_parser = count, default_value_t = 1)]
    min_count: usize,
    /// This label, such as ?, means that a token's label is not known; may be repeated
    #[arg(long, alias = "unknown", value_name = "LABEL", allow_negative_numbers = true)]
    missing: Vec<String>,
    /// Learn each label as it is written: ?, NA, and those that differ only in case
    #[arg(long)]
    literal_labels: bool,
    /// Train although the first line seems a title or the first column no words, and cut no long sequence
    #[arg(long)]
    no_checks: bool,
    /// Held-out sentences, on which lambda is chosen
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    #[command(flatten)]
    options: TrainOptions,
}

impl Verb for Train {
    fn run(self) -> Result<(), Failure> {
        let inputs = [&self.file].into_iter().chain(&self.template).chain(&self.dev);
        let session = self.options.prepare_with(Generative::Hmm, inputs)?;
        let mut builder = Tagger::builder().all_pairs(self.all_pairs).min_count(self.min_count);
        builder = builder.literal_labels(self.literal_labels).checks(!self.no_checks);
        builder = self.missing.iter().fold(builder, |builder, label| builder.missing(label));
        if let Some(path) = &self.template {
            builder = builder.template(Template::read(self.file_options.input(path))?);
        }
        if let Some(path) = &self.dev {
            builder = builder.dev(self.file_options.input(path));
        }
        let sentences = self.file_options.source(&self.file);
        let tagger = if session.is_generative() {
            builder.fit_hmm(sentences, session.progress())?
        } else {
            builder.fit(sentences, session.training())?
        };
        let input = self.file_options.input(self.dev.as_ref().unwrap_or(&self.file));
        let review = || {
            // A pipe has been read to its end.
            if input.is_stream() {
                return Ok(None);
            }
            let (scores, review) = tagger.review(input, &self.missing)?;
            Ok(Some(Reviewed::new(&figures(&scores), review).after_training(self.dev.is_some())))
        };
        Ok(session.finish(&tagger, review)?)
    }
}
