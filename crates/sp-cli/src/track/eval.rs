use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use sp_core::Progress;
use sp_io::{Output, Result, visible};
use sp_tasks::track::{self, Evaluation, Scores, input_files};

use super::options::{BenchmarkOption, BoxesOption};
use crate::Failure;
use crate::html::Reviewed;
use crate::options::TextOptions;
use crate::progress::Bar;
use crate::training::set;
use crate::verbs::{EvalOptions, Verb};

/// Score predicted tracks against the right ones: mota, idf1, hota and switches
#[derive(Args)]
pub struct Eval {
    /// A folder with SEQUENCE/gt/gt.txt, one sequence's folder, or one file
    gold: PathBuf,
    /// The folder that `predict` wrote, or one file
    predicted: PathBuf,
    #[command(flatten)]
    boxes: BoxesOption,
    #[command(flatten)]
    benchmark: BenchmarkOption,
    /// Score one frame in so many [default: the frames that are annotated]
    #[arg(long, value_name = "FRAMES", value_parser = clap::value_parser!(u32).range(1..))]
    frame_step: Option<u32>,
    /// Leave out the sequences that have no prediction
    #[arg(long)]
    subset: bool,
    /// Score tracks even if they seem to be in other units or frames than the ground truth
    #[arg(long)]
    allow_mismatch: bool,
    #[command(flatten)]
    text: TextOptions,
    #[command(flatten)]
    options: EvalOptions,
}

impl Verb for Eval {
    fn run(self) -> Result<(), Failure> {
        let (gold, predicted) = (&self.gold, &self.predicted);
        let mut out = self.options.prepare(&[gold, predicted].map(input_files).concat())?;
        let mut options = track::EvalOptions::default()
            .encoding(self.text.encoding)
            .subset(self.subset)
            .allow_mismatch(self.allow_mismatch);
        options = set(options, self.boxes.given(), track::EvalOptions::boxes);
        options = set(options, self.benchmark.given(), track::EvalOptions::benchmark);
        options = set(options, self.frame_step, track::EvalOptions::frame_step);
        let Evaluation { sequences, pooled, warnings, .. } = if self.options.wants_report() {
            let (found, review) = track::review(gold, predicted, &options)?;
            self.options.report(predicted, || Reviewed::new(&figures(&found.pooled), review))?;
            found
        } else {
            track::evaluate(gold, predicted, &options)?
        };
        warnings.iter().for_each(|warning| Bar::warnings_only().warn(warning));
        if self.options.json {
            let mut object = to_json(&pooled);
            object["sequences"] =
                sequences.iter().map(|(name, scores)| (name, to_json(scores))).collect();
            writeln!(out, "{object}")?;
        } else {
            print(&mut out, &sequences)?;
        }
        Ok(out.commit()?)
    }
}

pub fn figures(scores: &Scores) -> [(&'static str, f64); 3] {
    [("mota", scores.mota()), ("idf1", scores.idf1()), ("hota", scores.hota())]
}

/// A row for each sequence, and one for them all.
pub fn print(out: &mut Output, sequences: &[(String, Scores)]) -> Result<()> {
    let mut rows =
        Vec::from_iter(sequences.iter().map(|(name, scores)| (visible(name), scores.clone())));
    if rows.len() > 1 {
        rows.push(("pooled".into(), sequences.iter().map(|sequence| sequence.1.clone()).sum()));
    }
    let width = rows.iter().map(|row| row.0.chars().count()).max().unwrap_or(0);
    writeln!(out, "{:width$}     mota     idf1     hota  switches    misses     false", "")?;
    rows.iter().try_for_each(|(name, scores)| {
        let shares = figures(scores).map(|(_, share)| format!("{:8.2}%", 100.0 * share));
        let counts = [scores.switches(), scores.misses(), scores.false_positives()]
            .map(|count| format!("{count:10}"));
        writeln!(out, "{name:width$}{}{}", shares.concat(), counts.concat())
    })
}

fn to_json(scores: &Scores) -> Value {
    json!({
        "mota": scores.mota(), "idf1": scores.idf1(), "hota": scores.hota(), "motp": scores.motp(),
        "switches": scores.switches(), "misses": scores.misses(),
        "false_positives": scores.false_positives(), "boxes": scores.boxes(),
    })
}
