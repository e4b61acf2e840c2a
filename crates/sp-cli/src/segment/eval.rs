use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use sp_core::Progress;
use sp_io::{Output, Result, counted};
use sp_tasks::segment::{self, Evaluation, Scores};

use super::{ListOption, MaskArguments};
use crate::html::{ReportOption, Reviewed};
use crate::options::OutOption;
use crate::progress::Bar;
use crate::report;

#[derive(Args)]
pub struct Eval {
    /// The folder of right masks. It may hold more than were predicted
    gold: PathBuf,
    /// The folder that `predict` wrote
    predicted: PathBuf,
    #[command(flatten)]
    list: ListOption,
    #[command(flatten)]
    mask_arguments: MaskArguments,
    /// The pictures, on which the report then draws the masks
    #[arg(long, value_name = "DIR", requires = "report")]
    images: Option<PathBuf>,
    /// Print one JSON object, with the figures as fractions
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    report: ReportOption,
    #[command(flatten)]
    out: OutOption,
}

impl Eval {
    pub fn run(self) -> Result<()> {
        let inputs = self.list.list.iter().chain(&self.mask_arguments.classes);
        let mut out = self.report.beside(&self.out, inputs)?;
        let (options, list) = (self.mask_arguments.options(&self.list), self.list.list());
        let (gold, predicted, images) = (&self.gold, &self.predicted, self.images.as_deref());
        let found = if self.report.is_wanted() {
            let (found, review) =
                segment::review(gold, predicted, images, list.as_ref(), &options)?;
            self.report.scores(predicted, &Reviewed::new(&figures(&found.scores), review))?;
            found
        } else {
            segment::evaluate(gold, predicted, list.as_ref(), &options)?
        };
        if found.unscored > 0 {
            let (unscored, scored) = (counted(found.unscored, "gold mask"), found.pictures);
            Bar::warnings_only()
                .warn(&format!("leaving out {unscored} with no prediction, and scoring {scored}"));
        }
        match self.json {
            true => writeln!(out, "{}", to_json(&found))?,
            false => {
                print(&mut out, &found.scores, found.classes.iter().map(|class| class.0.as_str()))?
            }
        }
        out.commit()
    }
}

pub fn figures(scores: &Scores) -> [(&'static str, f64); 2] {
    [("accuracy", scores.accuracy()), ("miou", scores.mean_iou())]
}

pub fn print<'a>(
    out: &mut Output,
    scores: &Scores,
    names: impl Iterator<Item = &'a str>,
) -> Result<()> {
    let label = |name: &str| format!("iou {}", name.replace(char::is_control, "\u{fffd}"));
    let ious = Vec::from_iter(
        names.enumerate().filter_map(|(class, name)| Some((label(name), scores.iou(class)?))),
    );
    let mut figures = Vec::from(figures(scores));
    figures.extend(ious.iter().map(|(name, iou)| (name.as_str(), *iou)));
    report::figures(out, &figures, false)
}

/// Where the masks hold class numbers, a class's place in the lists is its number.
fn to_json(Evaluation { scores, classes, pictures, .. }: &Evaluation) -> Value {
    let are_numbers = classes.iter().all(|class| class.1.is_some_and(|number| number < 255));
    let (mut ious, mut names) = (Vec::new(), Vec::new());
    for (class, (name, number)) in classes.iter().enumerate() {
        let place = number.filter(|_| are_numbers).map_or(class, |number| number as usize);
        ious.resize(place, None);
        names.resize(place, None);
        ious.push(scores.iou(class));
        names.push(Some(name));
    }
    json!({ "accuracy": scores.accuracy(), "miou": scores.mean_iou(), "iou": ious, "classes": names, "pictures": pictures })
}
