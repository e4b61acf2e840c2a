use std::path::PathBuf;

use clap::Args;
use sp_io::Result;
use sp_tasks::align::{self, PairSource, Scores};

use super::LinkOptions;
use crate::Failure;
use crate::html::Reviewed;
use crate::options::TextOptions;
use crate::progress::Bar;
use crate::report;
use crate::verbs::{EvalOptions, Verb};

/// Score predicted links against gold ones: aer, precision, recall and f1
#[derive(Args)]
#[command(
    mut_arg("one_based", |arg| arg.help("The gold links count words from 1")),
    mut_arg("zero_based", |arg| arg.help("The gold links count words from 0, even if no link shows it"))
)]
pub struct Eval {
    /// The right links: Pharaoh (`3-4` sure, `3?4` possible) or NAACL 2003
    gold: PathBuf,
    /// The links to score, in either format
    predicted: PathBuf,
    #[command(flatten)]
    gold_options: LinkOptions,
    /// The predicted links count words from 1
    #[arg(long, conflicts_with = "predicted_zero_based")]
    predicted_one_based: bool,
    /// The predicted links count words from 0, even if no link shows it
    #[arg(long)]
    predicted_zero_based: bool,
    /// The sentence pairs, whose words the report then shows
    #[arg(long, value_name = "PAIRS", requires = "report")]
    pairs: Option<PathBuf>,
    #[command(flatten)]
    text: TextOptions,
    #[command(flatten)]
    options: EvalOptions,
}

impl Verb for Eval {
    fn run(self) -> Result<(), Failure> {
        let inputs = [&self.gold, &self.predicted].into_iter().chain(&self.pairs);
        let mut out = self.options.prepare(inputs)?;
        let (one_based, zero_based) = (self.predicted_one_based, self.predicted_zero_based);
        let predicted_options =
            LinkOptions { one_based, zero_based, swap_links: false, ..self.gold_options };
        let gold = self.gold_options.source(&self.gold, self.text.encoding);
        let predicted = predicted_options.source(&self.predicted, self.text.encoding);
        let bar = Bar::warnings_only();
        let scores = if self.options.wants_report() {
            let read =
                |path| align::read_pairs(PairSource::from(path).encoding(self.text.encoding));
            let text = self.pairs.as_ref().map(read).transpose()?;
            let (scores, review) = align::review(gold, predicted, text.as_ref(), &bar)?;
            self.options.report(&self.predicted, || Reviewed::new(&figures(&scores), review))?;
            scores
        } else {
            align::evaluate(gold, predicted, &bar)?
        };
        report::figures(&mut out, &figures(&scores), self.options.json)?;
        Ok(out.commit()?)
    }
}

pub fn figures(scores: &Scores) -> [(&'static str, f64); 4] {
    [
        ("aer", scores.aer()),
        ("precision", scores.precision()),
        ("recall", scores.recall()),
        ("f1", scores.f1()),
    ]
}
