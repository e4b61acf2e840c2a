use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use sp_core::Progress;
use sp_io::{Output, Result, visible};
use sp_tasks::segment::{self, Class, Evaluation, Scores, input_files};

use super::{ListOption, MaskArguments};
use crate::Failure;
use crate::html::Reviewed;
use crate::progress::Bar;
use crate::report;
use crate::training::set;
use crate::verbs::{EvalOptions, Verb};

/// Score predicted masks against gold ones: accuracy, miou, and iou per class
#[derive(Args)]
pub struct Eval {
    /// The folder of right masks
    gold: PathBuf,
    /// The folder that `predict` wrote
    predicted: PathBuf,
    #[command(flatten)]
    list: ListOption,
    #[command(flatten)]
    mask_arguments: MaskArguments,
    /// Leave out the gold masks that have no prediction
    #[arg(long, conflicts_with = "list")]
    subset: bool,
    /// Score masks even if their classes seem to be coded otherwise than the gold ones
    #[arg(long)]
    allow_mismatch: bool,
    /// The pictures, on which the report then draws the masks
    #[arg(long, value_name = "DIR", requires = "report")]
    images: Option<PathBuf>,
    #[command(flatten)]
    options: EvalOptions,
}

impl Verb for Eval {
    fn run(self) -> Result<(), Failure> {
        let (gold, predicted) = (&self.gold, &self.predicted);
        let named = [&self.list.list, &self.mask_arguments.classes, &self.images];
        let inputs = [gold, predicted].into_iter().chain(named.into_iter().flatten());
        let mut out = self.options.prepare(&Vec::from_iter(inputs.flat_map(input_files)))?;
        let mut options = segment::EvalOptions::default()
            .mask_options(self.mask_arguments.options(&self.list))
            .subset(self.subset)
            .allow_mismatch(self.allow_mismatch);
        options = set(options, self.list.list(), segment::EvalOptions::list);
        options = set(options, self.images.as_ref(), segment::EvalOptions::images);
        let found = if self.options.wants_report() {
            let (found, review) = segment::review(gold, predicted, &options)?;
            self.options.report(predicted, || Reviewed::new(&figures(&found.scores), review))?;
            found
        } else {
            segment::evaluate(gold, predicted, &options)?
        };
        found.warnings.iter().for_each(|warning| Bar::warnings_only().warn(warning));
        match self.options.json {
            true => writeln!(out, "{}", to_json(&found))?,
            false => print(
                &mut out,
                &found.scores,
                found.classes.iter().map(|class| class.name.as_str()),
            )?,
        }
        Ok(out.commit()?)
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
    let label = |name: &str| format!("iou {}", visible(name));
    let ious = Vec::from_iter(
        names.enumerate().filter_map(|(class, name)| Some((label(name), scores.iou(class)?))),
    );
    let mut figures = Vec::from(figures(scores));
    figures.extend(ious.iter().map(|(name, iou)| (name.as_str(), *iou)));
    report::figures(out, &figures, false)
}

/// Where the masks hold class numbers, a class's place in the lists is its number.
fn to_json(Evaluation { scores, classes, pictures, .. }: &Evaluation) -> Value {
    let are_numbers = classes.iter().all(|class| class.number.is_some_and(|number| number < 255));
    let (mut ious, mut names) = (Vec::new(), Vec::new());
    for (class, Class { name, number, .. }) in classes.iter().enumerate() {
        let place = number.filter(|_| are_numbers).map_or(class, |number| number as usize);
        ious.resize(place, None);
        names.resize(place, None);
        ious.push(scores.iou(class));
        names.push(Some(name));
    }
    json!({ "accuracy": scores.accuracy(), "miou": scores.mean_iou(), "iou": ious, "classes": names, "pictures": pictures })
}
