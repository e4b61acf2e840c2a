use std::path::PathBuf;

use clap::Args;
use sp_io::Result;
use sp_tasks::align::{self, Scores};

use super::LinkOptions;
use crate::options::{OutOption, TextOptions};
use crate::progress::Bar;
use crate::report;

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
    /// Print one JSON object, with the figures as fractions
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    text: TextOptions,
    #[command(flatten)]
    out: OutOption,
}

impl Eval {
    pub fn run(self) -> Result<()> {
        let mut out = self.out.create([&self.gold, &self.predicted])?;
        let (one_based, zero_based) = (self.predicted_one_based, self.predicted_zero_based);
        let predicted_options = LinkOptions { one_based, zero_based, swap_links: false };
        let gold = self.gold_options.source(&self.gold, self.text.encoding);
        let predicted = predicted_options.source(&self.predicted, self.text.encoding);
        let scores = align::evaluate(gold, predicted, &Bar::warnings_only())?;
        report::figures(&mut out, &figures(&scores), self.json)?;
        out.commit()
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
