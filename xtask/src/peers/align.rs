//! Word alignment as whole commands: `sp align` beside eflomal, and beside itself on more text.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;
use tempfile::TempDir;

use super::Row;
use super::python::Python;
use crate::gzip;
use crate::process::run;
use crate::repro::align::SETS;
use crate::table::Unit::{Bytes, Fraction, Seconds};
use crate::workspace::Workspace;

/// The only set that is large enough to time.
const TIMED_SET: &str = "hansards";
const LEAST_SPEEDUP: f64 = 4.0;
const MOST_BYTES: f64 = 1e9;
const COPIES: usize = 10;
/// Time may grow with the corpus, and a tenth more for the noise of single runs.
const MOST_GROWTH: f64 = 1.1 * COPIES as f64;

pub fn beside_eflomal(workspace: &Workspace) -> Result<Vec<Row>> {
    let python = Python::with(workspace, &["eflomal"])?;
    let mut rows = Vec::new();
    for set in SETS {
        let (name, bench) = (set.name, Bench::new(workspace, set.name)?);
        let ours = bench.sp(&bench.data.join("parallel.txt.gz"))?;
        // One sampler is eflomal at its fastest; three, its default, are more accurate.
        let samplers = if name == TIMED_SET { 1 } else { 3 };
        let (theirs, method) = bench.eflomal(&python, samplers)?;
        let peer = format!("eflomal --n-samplers {samplers}");
        if name == TIMED_SET {
            let [time, memory] = costs(name, &ours, &peer, &theirs);
            rows.push(time.least_ratio(LEAST_SPEEDUP));
            rows.push(Row { ours: memory.ours.at_most(MOST_BYTES), ..memory });
        }
        let aer = Fraction.of(ours.aer).at_most(set.target_aer);
        rows.push(Row::new(
            format!("{name}: AER"),
            aer,
            format!("{peer}, {method}"),
            Fraction.of(theirs.aer),
        ));
    }
    Ok(rows)
}

/// The corpus is repeated, so the sentences grow in number but the vocabulary does not.
pub fn on_a_larger_corpus(workspace: &Workspace) -> Result<Vec<Row>> {
    let bench = Bench::new(workspace, TIMED_SET)?;
    let (corpus, repeated) = (bench.data.join("parallel.txt.gz"), bench.file("repeated.txt.gz"));
    gzip::write(&repeated, |out| {
        for _ in 0..COPIES {
            io::copy(&mut gzip::open(&corpus)?, out)?;
        }
        Ok(())
    })?;
    let (once, larger) = (bench.sp(&corpus)?, bench.sp(&repeated)?);
    let check = format!("{TIMED_SET}, one copy of the corpus");
    let [time, memory] = costs(&check, &once, &format!("sp, {COPIES} copies"), &larger);
    Ok(vec![Row { theirs: time.theirs.at_most(MOST_GROWTH * once.seconds), ..time }, memory])
}

fn costs(check: &str, ours: &Outcome, peer: &str, theirs: &Outcome) -> [Row; 2] {
    let memory = |outcome: &Outcome| Bytes.of(outcome.peak_bytes as f64);
    [
        Row::new(
            format!("{check}: wall time"),
            Seconds.of(ours.seconds),
            peer,
            Seconds.of(theirs.seconds),
        ),
        Row::new(format!("{check}: peak memory"), memory(ours), peer, memory(theirs)),
    ]
}

/// What it took to align the test pairs, and how well it went.
struct Outcome {
    seconds: f64,
    peak_bytes: u64,
    aer: f64,
}

/// One data set, and a place to work on it.
struct Bench {
    sp: PathBuf,
    data: PathBuf,
    scratch: TempDir,
}

impl Bench {
    fn new(workspace: &Workspace, set: &str) -> Result<Self> {
        let data = workspace.datasets().fetch(set)?;
        Ok(Self { sp: workspace.release_binary()?, data, scratch: workspace.scratch()? })
    }

    fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// `sp align ARGUMENTS`, run in the set's folder.
    fn sp_align(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.sp);
        command.current_dir(&self.data).arg("align").args(arguments);
        command
    }

    /// Trains with default options and predicts.
    fn sp(&self, corpus: &Path) -> Result<Outcome> {
        let model = self.file("model");
        let mut train =
            self.sp_align(&["train", "train.txt", "--links", "train.links", "--corpus"]);
        let train = run(train.arg(corpus).args(["--corpus", "test.txt", "--model"]).arg(&model))?;
        let predict = run(self.sp_align(&["predict", "test.txt", "--model"]).arg(&model))?;
        Ok(Outcome {
            seconds: train.seconds + predict.seconds,
            peak_bytes: train.peak_bytes.max(predict.peak_bytes),
            aer: self.aer(&predict.stdout)?,
        })
    }

    /// Aligns the same text in both directions, and names the symmetrisation that scores best.
    ///
    /// Unpacking and symmetrising are not timed, and the choice sees the test links: all three
    /// favour eflomal. It lower-cases the text itself.
    fn eflomal(&self, python: &Python, samplers: usize) -> Result<(Outcome, String)> {
        let [text, forward, reverse] = ["text", "forward", "reverse"].map(|name| self.file(name));
        let test = fs::read_to_string(self.data.join("test.txt"))?;
        let mut joined = File::create(&text)?;
        io::copy(&mut test.as_bytes(), &mut joined)?;
        io::copy(&mut File::open(self.data.join("train.txt"))?, &mut joined)?;
        io::copy(&mut gzip::open(&self.data.join("parallel.txt.gz"))?, &mut joined)?;

        let mut eflomal = python.program("eflomal-align");
        eflomal.arg("--input").arg(&text).args(["--n-samplers", &samplers.to_string()]);
        let aligned =
            run(eflomal.arg("--forward-links").arg(&forward).arg("--reverse-links").arg(&reverse))?;

        let mut symmetrise = python.driver("symmetrise.py");
        symmetrise.args([forward, reverse]).arg(test.lines().count().to_string());
        let mut scored = Vec::new();
        for (method, links) in run(&mut symmetrise)?.json::<BTreeMap<String, String>>()? {
            scored.push((self.aer(&links)?, method));
        }
        let (aer, method) =
            scored.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).context("no links")?;
        Ok((Outcome { seconds: aligned.seconds, peak_bytes: aligned.peak_bytes, aer }, method))
    }

    fn aer(&self, links: &str) -> Result<f64> {
        #[derive(Deserialize)]
        struct Scores {
            aer: f64,
        }
        let predicted = self.file("predicted.links");
        fs::write(&predicted, links)?;
        let scores: Scores =
            run(self.sp_align(&["eval", "--json", "test.links"]).arg(predicted))?.json()?;
        Ok(scores.aer)
    }
}
