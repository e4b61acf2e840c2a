use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use sp_io::{Input, Result, visible};
use sp_tasks::custom::{Task, evaluate};

use crate::html::{ReportOption, Reviewed};
use crate::options::{OutOption, TextOptions, count};
use crate::progress::Bar;
use crate::report;

#[derive(Args)]
pub struct Eval {
    /// The problems with their right answers, or those answers alone
    gold: PathBuf,
    /// The lines that `predict` printed
    predicted: PathBuf,
    /// Also list the N problems of highest loss
    #[arg(long, value_name = "N", value_parser = count)]
    worst: Option<usize>,
    /// Print one JSON object, with the figures as fractions
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    text: TextOptions,
    #[command(flatten)]
    report: ReportOption,
    #[command(flatten)]
    out: OutOption,
}

impl Eval {
    pub fn run<T: Task>(self) -> Result<()> {
        let mut out = self.report.beside(&self.out, [&self.gold, &self.predicted])?;
        let gold = Input::from(&self.gold).encoding(self.text.encoding);
        // `predict` writes UTF-8, whatever it read.
        let scores = evaluate::<T>(gold, &self.predicted, &Bar::warnings_only())?;
        self.report.scores(&self.predicted, &Reviewed::new(&scores.figures(), scores.review()))?;
        let worst = scores.worst(self.worst.unwrap_or(0));
        if self.json && self.worst.is_some() {
            let mut all = Value::from_iter(scores.figures());
            let each =
                worst.iter().map(|one| json!({ "line": one.line, "id": one.id, "loss": one.loss }));
            all["worst"] = each.collect();
            writeln!(out, "{all}")?;
            return out.commit();
        }
        report::figures(&mut out, &scores.figures(), self.json)?;
        if !worst.is_empty() {
            writeln!(out, "\n    line      loss  id")?;
        }
        for one in worst {
            let id = one.id.as_deref().map_or("-".into(), visible);
            writeln!(out, "{:8}{:10.2}  {id}", one.line, one.loss)?;
        }
        out.commit()
    }
}
