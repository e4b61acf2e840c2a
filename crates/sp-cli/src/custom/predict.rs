use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;
use sp_io::{Input, Result};
use sp_tasks::custom::{Decoding, Predictor};

use super::{Kind, name_oracles};
use crate::options::{OutOption, TextOptions, ThreadsOption};
use crate::progress::Bar;

#[derive(Args)]
pub struct Predict<K: Kind> {
    /// Problems, one JSON object a line; their answers, if any, are ignored
    file: PathBuf,
    /// The model file that `train` wrote
    #[arg(long, short, value_name = "FILE")]
    model: PathBuf,
    #[command(flatten)]
    asks: K::Asks,
    /// Add the answer's score, the oracle that found it, and whether it is surely the best
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    text: TextOptions,
    #[command(flatten)]
    out: OutOption,
    #[command(flatten)]
    threads: ThreadsOption,
}

impl<K: Kind> Predict<K> {
    pub fn run(self) -> Result<()> {
        let Self { file, model, asks, explain, text, out: target, threads } = self;
        let (mut out, decoding): (_, Decoding) = (target.create([&file, &model])?, asks.into());
        threads.apply()?;
        let predictor = Predictor::<K::Task>::load(&model)?;
        let input = Input::from(&file).encoding(text.encoding);
        let is_watched =
            input.is_stream() || (target.is_stdout() && std::io::stdout().is_terminal());
        let bar = if is_watched { Bar::warnings_only() } else { Bar::new() };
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
