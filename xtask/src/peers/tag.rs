//! What the tagging comparisons share: `sp tag` as whole commands, and subsets for a quick run.

use std::fs::File;
use std::io::{BufRead, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde::Deserialize;
use tempfile::TempDir;

use super::Row;
use crate::process::run;
use crate::repro::Size;
use crate::workspace::Workspace;

/// A quick run keeps one sentence in so many.
const QUICK_STRIDE: usize = 50;

/// What a training run printed, be it ours or a peer's.
#[derive(Deserialize)]
pub struct Trained {
    pub seconds: f64,
    pub objective: f64,
    pub weights: usize,
    pub lower_bound: Option<f64>,
    #[serde(skip)]
    pub peak_bytes: u64,
}

impl Trained {
    /// Times `sp tag train` from its start to its end, reading and writing included.
    pub fn by_sp(train: &mut Command) -> Result<Self> {
        let ran = run(train.arg("--json"))?;
        Ok(Self { seconds: ran.seconds, peak_bytes: ran.peak_bytes, ..ran.json()? })
    }

    /// Runs a peer's driver, which times its own training call.
    pub fn by_peer(driver: &mut Command) -> Result<Self> {
        let ran = run(driver)?;
        Ok(Self { peak_bytes: ran.peak_bytes, ..ran.json()? })
    }
}

/// One data set, and a place to work on it.
pub struct Bench {
    sp: PathBuf,
    pub data: PathBuf,
    scratch: TempDir,
    size: Size,
}

impl Bench {
    pub fn new(workspace: &Workspace, set: &str, size: Size) -> Result<Self> {
        let data = workspace.datasets().fetch(set)?;
        Ok(Self { sp: workspace.release_binary()?, data, scratch: workspace.scratch()?, size })
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Writes the sentences that this run uses to the file `name`, and counts them and their tokens.
    pub fn stage(&self, text: impl BufRead, name: &str) -> Result<(usize, usize)> {
        let stride = if self.size == Size::Quick { QUICK_STRIDE } else { 1 };
        let mut out = BufWriter::new(File::create(self.file(name))?);
        let counts = thin(text, stride, &mut out)?;
        out.flush()?;
        Ok(counts)
    }

    /// `sp tag VERB FILE`, with this bench's model.
    pub fn sp_tag(&self, verb: &str, name: &str, threads: usize) -> Command {
        let mut command = Command::new(&self.sp);
        command.args(["tag", verb]).arg(self.file(name)).arg("--model").arg(self.file("sp.model"));
        command.args(["--threads", &threads.to_string()]);
        command
    }

    /// The span F1 of the file `predicted`.
    pub fn f1(&self, gold: &Path, predicted: &Path) -> Result<f64> {
        let mut eval = Command::new(&self.sp);
        let scores: Scores =
            run(eval.args(["tag", "eval", "--json"]).args([gold, predicted]))?.json()?;
        Ok(scores.f1)
    }

    /// Requires a speed-up of a full run only: on a subset, starting up outweighs the work.
    pub fn faster(&self, row: Row, ratio: f64) -> Row {
        if self.size == Size::Full { row.least_ratio(ratio) } else { row }
    }
}

#[derive(Deserialize)]
struct Scores {
    f1: f64,
}

/// Copies every `stride`-th sentence, each of which ends in a blank line.
fn thin(text: impl BufRead, stride: usize, out: &mut impl Write) -> Result<(usize, usize)> {
    let (mut seen, mut sentences, mut tokens) = (0usize, 0, 0);
    for line in text.lines() {
        let line = line?;
        if seen.is_multiple_of(stride) {
            writeln!(out, "{line}")?;
            *if line.is_empty() { &mut sentences } else { &mut tokens } += 1;
        }
        seen += usize::from(line.is_empty());
    }
    Ok((sentences, tokens))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subset_has_whole_sentences() -> Result<()> {
        let mut out = Vec::new();
        assert_eq!(thin(&b"a\nb\n\nc\n\nd\n\ne\n\n"[..], 2, &mut out)?, (2, 3));
        assert_eq!(out, b"a\nb\n\nd\n\n");
        Ok(())
    }
}
