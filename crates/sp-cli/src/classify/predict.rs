use std::path::PathBuf;

use clap::Args;
use sp_io::table::{as_text, join};
use sp_io::{Output, Result};
use sp_tasks::classify::{Classifier, Decoding, Prediction};

use super::FileOptions;
use crate::Failure;
use crate::verbs::{PredictOptions, Verb};

/// Print a line of labels for each row
#[derive(Args)]
pub struct Predict {
    /// Rows in the format of the training file; they need no labels
    file: PathBuf,
    /// Print a CSV table: the prediction, then each label's probability
    #[arg(long)]
    probabilities: bool,
    #[command(flatten)]
    written: FileOptions,
    #[command(flatten)]
    options: PredictOptions,
}

impl Verb for Predict {
    fn run(self) -> Result<(), Failure> {
        let mut out = self.options.prepare([&self.file])?;
        let classifier = Classifier::load(&self.options.model)?;
        let source = self.written.source(&self.file);
        let bar = self.options.progress(source.is_stream());

        let labels = classifier.labels().iter().map(|label| format!("p({label})"));
        let mut header = self.probabilities.then(|| format!("predicted,{}", join(labels)));
        let decoding = Decoding::default().probabilities(self.probabilities);
        classifier.predict_stream(source, decoding, &bar, |predictions| {
            header.take().map_or(Ok(()), |header| writeln!(out, "{header}"))?;
            predictions.iter().try_for_each(|prediction| print(&mut out, prediction))?;
            out.flush()
        })?;
        // A file without rows still gets its header.
        header.map_or(Ok(()), |header| writeln!(out, "{header}"))?;
        Ok(out.commit()?)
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
