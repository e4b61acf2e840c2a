use std::path::PathBuf;

use clap::{Args, ValueEnum};
use sp_tasks::classify::{Classifier, Pairs, Source, read_examples};

use super::{FileOptions, LabelOptions};
use crate::Failure;
use crate::html::Reviewed;
use crate::training::{Generative, TrainOptions, set};
use crate::verbs::Verb;

/// Train a classifier on labelled rows, in LIBSVM or CSV
#[derive(Args)]
pub struct Train {
    /// Labelled rows: LIBSVM, or a table. Without --label, a table's labels are in the column named
    /// label, class or target, or else in the last
    file: PathBuf,
    #[command(flatten)]
    labels: LabelOptions,
    /// Rows have sets of labels, even if each in FILE has exactly one
    #[arg(long)]
    multi_label: bool,
    /// Which pairs of a row's labels get a weight [default: auto]
    #[arg(long, value_name = "WHICH")]
    pairs: Option<Which>,
    /// A row may get no label, even if every training row has one
    #[arg(long)]
    allow_empty: bool,
    /// This column holds categories, even if they look like numbers; may be repeated
    #[arg(long, value_name = "COLUMN")]
    categorical: Vec<String>,
    /// This column is a feature, even if it seems to number the rows; may be repeated
    #[arg(long, value_name = "COLUMN")]
    numeric: Vec<String>,
    /// Leave this column out; may be repeated
    #[arg(long, value_name = "COLUMN")]
    ignore: Vec<String>,
    /// Use the features as they are, not centred and scaled
    #[arg(long)]
    no_scaling: bool,
    /// Held-out rows, on which lambda is chosen and training stops early
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    #[command(flatten)]
    written: FileOptions,
    #[command(flatten)]
    options: TrainOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Which {
    /// All pairs of up to 12 labels, and a tree of more
    Auto,
    /// Every pair, of at most 20 labels
    All,
    /// The tree of the pairs that tell most of each other
    Tree,
    /// The labels are independent
    None,
}

impl Verb for Train {
    fn run(self) -> Result<(), Failure> {
        let inputs = std::iter::once(&self.file).chain(&self.dev);
        let session = self.options.prepare_with(Generative::NaiveBayes, inputs)?;
        let pairs = match self.pairs {
            None | Some(Which::Auto) => Pairs::Auto,
            Some(Which::All) => Pairs::All,
            Some(Which::Tree) => Pairs::Tree,
            Some(Which::None) => Pairs::None,
        };
        let has_pairs = matches!(pairs, Pairs::All | Pairs::Tree);
        if session.is_generative() && (has_pairs || self.dev.is_some()) {
            return Err(Failure::WrongCall("naive-bayes has no use for --pairs or --dev".into()));
        }

        if self.written.shift_indices.is_some() && self.dev.is_none() {
            return Err(Failure::WrongCall("--shift-indices is for the rows of --dev".into()));
        }

        session.progress().stage("reading", None);
        // The shift is for the development rows: the training rows set the numbering.
        let written = FileOptions { shift_indices: None, ..self.written.clone() };
        let mut source = self.labels.apply(written.source(&self.file)).share(session.workers());
        source = self.categorical.iter().fold(source, Source::categorical);
        source = self.numeric.iter().fold(source, Source::numeric);
        source = self.ignore.iter().fold(source, Source::ignore);
        let examples = read_examples(if self.multi_label { source.multi_label() } else { source })?;
        let dev = self
            .dev
            .as_ref()
            .map(|dev| examples.read_alike(self.written.source(dev)))
            .transpose()?;
        if (has_pairs || self.allow_empty) && !examples.is_multi_label() {
            let text = "each row has one label, so --pairs and --allow-empty need --multi-label";
            session.progress().warn(text);
        }

        let builder = Classifier::builder()
            .pairs(pairs)
            .allow_empty(self.allow_empty)
            .scale(!self.no_scaling);
        let builder = set(builder, dev.as_ref(), |builder, dev| builder.dev(dev));
        let classifier = if session.is_generative() {
            builder.fit_naive_bayes(&examples, session.progress())?
        } else {
            builder.fit(&examples, session.training())?
        };
        let review = || {
            let (scores, review) = classifier.review(dev.as_ref().unwrap_or(&examples))?;
            Ok(Some(Reviewed::new(&scores.figures(), review).after_training(dev.is_some())))
        };
        Ok(session.finish(&classifier, review)?)
    }
}
