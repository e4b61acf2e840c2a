use std::path::PathBuf;

use clap::Args;
use sp_io::{Input, Result};
use sp_tasks::tag::{Answer, Decoding, Tagger};

use super::ColumnOptions;
use crate::Failure;
use crate::options::{TextOptions, count};
use crate::verbs::{PredictOptions, Verb};

/// Label each token, one line for each line read
#[derive(Args)]
pub struct Predict {
    /// Sentences in the format of the training file; their labels are ignored, and may be left out
    file: PathBuf,
    /// Write each label's probability after it
    #[arg(long, group = "answer")]
    marginals: bool,
    /// Write the probabilities of all labels, as `LABEL:0.250000`
    #[arg(long, group = "answer")]
    all_marginals: bool,
    /// Write each sentence once for each of its N best labellings
    #[arg(long, value_name = "N", value_parser = count, group = "answer")]
    n_best: Option<usize>,
    /// Write each sentence once for each of N labellings drawn at random
    #[arg(long, value_name = "N", value_parser = count, group = "answer")]
    samples: Option<usize>,
    /// The seed of --samples
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Demand well-formed spans, and make probabilities conditional on them [default: well-formed
    /// if the training data's were]
    #[arg(long)]
    legal: bool,
    /// Allow ill-formed spans, such as I-PER after O
    #[arg(long, conflicts_with = "legal")]
    no_legal: bool,
    /// Tag the file although it seems not to be written as the training file was
    #[arg(long)]
    no_checks: bool,
    /// Keep the file's labels, and choose only those written `_` or `?`
    #[arg(long)]
    fixed: bool,
    #[command(flatten)]
    columns: ColumnOptions,
    #[command(flatten)]
    text: TextOptions,
    #[command(flatten)]
    options: PredictOptions,
}

impl Verb for Predict {
    fn run(self) -> Result<(), Failure> {
        let mut out = self.options.prepare([&self.file])?;
        let tagger = Tagger::load(&self.options.model)?;
        let input = Input::from(&self.file).encoding(self.text.encoding);
        let bar = self.options.progress(input.is_stream());
        tagger.tag_stream(self.columns.source(input), self.decoding(), &bar, |text| {
            out.write_all(text.as_bytes())?;
            out.flush()
        })?;
        Ok(out.commit()?)
    }
}

impl Predict {
    fn decoding(&self) -> Decoding {
        let mut decoding = Decoding::default();
        decoding.answer = match (self.n_best, self.samples) {
            (Some(count), _) => Answer::NBest(count),
            (_, Some(count)) => Answer::Samples(count),
            _ if self.marginals => Answer::Marginals,
            _ if self.all_marginals => Answer::AllMarginals,
            _ => Answer::Best,
        };
        decoding.legal = (self.legal || self.no_legal).then_some(self.legal);
        (decoding.checks, decoding.fixed, decoding.seed) = (!self.no_checks, self.fixed, self.seed);
        decoding
    }
}
