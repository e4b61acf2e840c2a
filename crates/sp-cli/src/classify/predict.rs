use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;
use sp_io::table::{as_text, join};
use sp_io::{Output, Result};
use sp_tasks::classify::{Classifier, Prediction};

use super::FileOptions;
use crate::options::{OutOption, ThreadsOption};
use crate::progress::Bar;

#[derive(Args)]
pub struct Predict {
    /// Rows in the format of the training file; their labels, if any, are ignored
    file: PathBuf,
    /// The model file that `train` wrote
    #[arg(long, short, value_name = "FILE")]
    model: PathBuf,
    /// Print a CSV table: the prediction, then each label's probability
    #[arg(long)]
    probabilities: bool,
    #[command(flatten)]
    written: FileOptions,
    #[command(flatten)]
    out: OutOption,
    #[command(flatten)]
    threads: ThreadsOption,
}

impl Predict {
    pub fn run(self) -> Result<()> {
        let mut out = self.out.create([&self.file, &self.model])?;
        self.threads.apply()?;
        let classifier = Classifier::load(&self.model)?;
        let source = self.written.source(&self.file);
        let to_screen = self.out.is_stdout() && std::io::stdout().is_terminal();
        let bar = if to_screen || source.is_stream() { Bar::warnings_only() } else { Bar::new() };

        let labels = classifier.labels().iter().map(|label| format!("p({label})"));
        let mut header = self.probabilities.then(|| format!("predicted,{}", join(labels)));
        classifier.predict_stream(source, self.probabilities, &bar, |predictions| {
            header.take().map_or(Ok(()), |header| writeln!(out, "{header}"))?;
            predictions.iter().try_for_each(|prediction| print(&mut out, prediction))?;
            out.flush()
        })?;
        out.commit()
    }
}

fn print(out: &mut Output, prediction: &Prediction) -> Result<()> {
    if prediction.probabilities.is_empty() {
        return writeln!(out, "{}", join(prediction.labels.iter().map(|label| as_text(label))));
    }
    write!(out, "{}", join([as_text(&prediction.labels.join(","))]))?;
    prediction.probabilities.iter().try_for_each(|chance| write!(out, ",{chance:.6}"))?;
    writeln!(out)
}
