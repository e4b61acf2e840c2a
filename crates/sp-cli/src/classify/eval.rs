use std::path::PathBuf;

use clap::Args;
use sp_io::{Input, Result, visible};
use sp_tasks::classify::{evaluate, review};

use super::{FileOptions, LabelOptions};
use crate::Failure;
use crate::html::Reviewed;
use crate::progress::Bar;
use crate::report;
use crate::verbs::{EvalOptions, Verb};

/// Score predicted labels against the right ones: accuracy, precision, recall and f1
#[derive(Args)]
pub struct Eval {
    /// The right labels: LIBSVM, a table, or lines as `predict` prints them. Without --label, a
    /// table's labels are in the columns that fit the predictions
    gold: PathBuf,
    /// The lines that `predict` printed
    predicted: PathBuf,
    #[command(flatten)]
    labels: LabelOptions,
    /// Add each label's own F1
    #[arg(long)]
    per_label: bool,
    /// The two files name the classes alike, however far off the predictions are
    #[arg(long)]
    same_labels: bool,
    #[command(flatten)]
    written: FileOptions,
    #[command(flatten)]
    options: EvalOptions,
}

impl Verb for Eval {
    fn run(self) -> Result<(), Failure> {
        let mut out = self.options.prepare([&self.gold, &self.predicted])?;
        let gold = self.labels.apply(self.written.source(&self.gold));
        let gold = if self.same_labels { gold.same_labels() } else { gold };
        // `predict` writes UTF-8, whatever it read.
        let (predicted, warnings) = (Input::from(&self.predicted), Bar::warnings_only());
        let scores = if self.options.wants_report() {
            let (scores, review) = review(gold, predicted, &warnings)?;
            self.options.report(&self.predicted, || Reviewed::new(&scores.figures(), review))?;
            scores
        } else {
            evaluate(gold, predicted, &warnings)?
        };
        let by_label = if self.per_label { scores.f1_by_label() } else { Vec::new() };
        let name = |label: &str| format!("f1 of {}", visible(label));
        let by_label = Vec::from_iter(by_label.iter().map(|(label, f1)| (name(label), *f1)));
        let mut figures = scores.figures();
        figures.extend(by_label.iter().map(|(name, f1)| (name.as_str(), *f1)));
        report::figures(&mut out, &figures, self.options.json)?;
        Ok(out.commit()?)
    }
}
