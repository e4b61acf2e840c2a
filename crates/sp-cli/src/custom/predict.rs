use std::path::PathBuf;

use clap::Args;
use sp_io::{Input, Result};
use sp_tasks::custom::{Decoding, Predictor};

use super::{Kind, name_oracles};
use crate::Failure;
use crate::options::TextOptions;
use crate::verbs::{PredictOptions, Verb};

/// Print each problem's answer, one JSON object a line
#[derive(Args)]
pub struct Predict<K: Kind> {
    /// Problems, one JSON object a line; their answers, if any, are ignored
    file: PathBuf,
    #[command(flatten)]
    asks: K::Asks,
    /// Add the answer's score, the oracle that found it, and whether it is surely the best
    #[arg(long)]
    explain: bool,
    /// Ignore features that training never saw, even where they seem to replace known ones
    #[arg(long)]
    allow_new_features: bool,
    #[command(flatten)]
    text: TextOptions,
    #[command(flatten)]
    options: PredictOptions,
}

impl<K: Kind> Verb for Predict<K> {
    fn run(self) -> Result<(), Failure> {
        let Self { file, asks, explain, allow_new_features, text, options } = self;
        let (mut out, decoding): (_, Decoding) = (options.prepare([&file])?, asks.into());
        let predictor =
            Predictor::<K::Task>::load(&options.model)?.allow_new_features(allow_new_features);
        let input = Input::from(&file).encoding(text.encoding);
        let bar = options.progress(input.is_stream());
        let oracles =
            predictor.predict_stream(input, decoding.explain(explain), &bar, |lines| {
                out.write_all(lines.as_bytes())?;
                out.flush()
            })?;
        drop(bar);
        out.commit()?;
        name_oracles::<K>(oracles);
        Ok(())
    }
}
