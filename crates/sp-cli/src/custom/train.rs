use std::path::PathBuf;

use clap::Args;
use sp_io::Input;
use sp_tasks::custom::{Predictor, Task, read_examples, read_share};

use super::{Kind, name_oracles};
use crate::Failure;
use crate::html::Reviewed;
use crate::options::TextOptions;
use crate::training::{TrainOptions, set};
use crate::verbs::Verb;

/// Train on problems with their answers, one JSON object a line
#[derive(Args)]
#[command(after_help = format!("A line of FILE:\n  {}", K::Task::SAMPLE))]
pub struct Train<K: Kind> {
    /// Problems with their answers, one JSON object a line
    file: PathBuf,
    #[command(flatten)]
    own: K,
    /// Use the features as they are, not centred and scaled
    #[arg(long)]
    no_scaling: bool,
    /// Add no constant feature to vectors that lack one
    #[arg(long)]
    no_bias: bool,
    /// Held-out problems, on which lambda is chosen and training stops early
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    /// Ignore features of --dev that training never saw, even where they seem to replace known ones
    #[arg(long)]
    allow_new_features: bool,
    #[command(flatten)]
    text: TextOptions,
    #[command(flatten)]
    options: TrainOptions,
}

impl<K: Kind> Verb for Train<K> {
    fn run(self) -> Result<(), Failure> {
        let session = self.options.prepare(std::iter::once(&self.file).chain(&self.dev))?;
        let input = |path: &PathBuf| Input::from(path).encoding(self.text.encoding);
        let examples = read_share(input(&self.file), session.workers(), session.progress())?;
        let dev = self
            .dev
            .as_ref()
            .map(|dev| read_examples(input(dev), session.progress()))
            .transpose()?;
        let builder = Predictor::builder().scale(!self.no_scaling).bias(!self.no_bias);
        let builder = builder.allow_new_features(self.allow_new_features);
        let builder = set(self.own.apply(builder), dev.as_ref(), |builder, dev| builder.dev(dev));
        let predictor = builder.fit(&examples, session.training())?;
        let review = || {
            let scores = predictor.score(dev.as_ref().unwrap_or(&examples))?;
            Ok(Some(
                Reviewed::new(&scores.figures(), scores.review()).after_training(dev.is_some()),
            ))
        };
        let names_oracles = self.options.json && !session.is_silent();
        session.finish(&predictor, review)?;
        if names_oracles {
            name_oracles::<K>(predictor.oracles());
        }
        Ok(())
    }
}
