//! Labelling the pixels of photographs, beside PyMaxflow and gco-wrapper.

use std::fs;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde::Deserialize;
use sp_oracles::cut::MinCut;
use sp_oracles::factor_graph::pairwise::{Coupling, Pairwise, Search};
use sp_oracles::layout::{Layout, Neighbours};
use sp_oracles::sp_core::Structure;

use super::Row;
use super::python::Python;
use crate::process::run;
use crate::table::Unit::{Fraction, Seconds};
use crate::workspace::Workspace;

const VOC_LABELS: usize = 21;

/// What the driver is asked for.
struct Problems {
    labels: usize,
    smoothing: u32,
    photographs: usize,
    rounds: usize,
}

/// The peer's best round on one photograph.
#[derive(Deserialize)]
struct Answer {
    seconds: f64,
    labels: Vec<u16>,
}

pub fn beside_pymaxflow(workspace: &Workspace) -> Result<Vec<Row>> {
    let row = |smoothing| {
        let problems = Problems { labels: 2, smoothing, photographs: 10, rounds: 3 };
        let (mut ours, mut theirs) = (0.0, 0.0);
        for (scores, answer) in problems.ask_peer(workspace)? {
            let (seconds, (cut, y)) = problems.time(|| {
                let cut = MinCut::new(grid()?);
                Ok((cut.clone(), cut.best(&scores)?))
            })?;
            let peers = answer.labels.iter().map(|&label| label == 1).collect();
            let difference = cut.score(&scores, &y) - cut.score(&scores, &peers);
            ensure!(difference.abs() < 1e-6, "our cut's score is {difference} off PyMaxflow's");
            (ours, theirs) = (ours + seconds, theirs + answer.seconds);
        }
        Ok(problems.row("min cut", ours, "PyMaxflow", theirs))
    };
    [2, 50].into_iter().map(row).collect()
}

pub fn beside_gco(workspace: &Workspace) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for smoothing in [2, 10] {
        let problems = Problems { labels: VOC_LABELS, smoothing, photographs: 3, rounds: 1 };
        let (mut ours, mut theirs, mut worst) = (0.0, 0.0, 0.0_f64);
        for (scores, answer) in problems.ask_peer(workspace)? {
            let (pixels, edges) = scores.split_at(VOC_LABELS * grid()?.num_nodes());
            let scores = [pixels, &[-1.0]].concat();
            let (seconds, (field, y)) = problems.time(|| {
                let weights = edges.iter().map(|score| -score as f32).collect();
                let field = Pairwise::new(grid()?, VOC_LABELS, Coupling::Potts, 1, weights)?;
                let field = field.with_search(Search::Expansion { cycles: 1 });
                Ok((field.clone(), field.best(&scores)?))
            })?;
            worst = worst.max(field.score(&scores, &y) / field.score(&scores, &answer.labels));
            (ours, theirs) = (ours + seconds, theirs + answer.seconds);
        }
        rows.push(problems.row("expansion cycle", ours, "gco-wrapper", theirs));
        let (check, energy) = ("its energy, at worst", Fraction.of(worst).at_most(1.0));
        rows.push(Row::new(check, energy, "gco-wrapper", Fraction.of(1.0)));
    }
    Ok(rows)
}

fn grid() -> Result<Layout> {
    Ok(Layout::grid(500, 375, Neighbours::Four)?)
}

impl Problems {
    /// Each photograph's scores, and the peer's answer.
    fn ask_peer(&self, workspace: &Workspace) -> Result<Vec<(Vec<f64>, Answer)>> {
        let voc = workspace.datasets().fetch("voc")?.join("VOCdevkit/VOC2012");
        let python = Python::with(workspace, &["gco-wrapper", "pillow", "PyMaxflow"])?;
        let scratch = workspace.scratch()?;
        let path = scratch.path().join("scores");
        let numbers = [self.labels, self.smoothing as usize, self.photographs, self.rounds];
        let mut driver = python.driver("cuts.py");
        driver.arg(voc).args(numbers.map(|number| number.to_string())).arg(&path);
        let answers: Vec<Answer> = run(&mut driver)?.json()?;
        let bytes = fs::read(path)?;
        let scores = bytes.chunks(bytes.len() / self.photographs).map(|bytes| {
            bytes.as_chunks().0.iter().map(|&score| f64::from_le_bytes(score)).collect()
        });
        Ok(scores.zip(answers).collect())
    }

    /// The best round's seconds. Every round builds its structure and allocates its buffers.
    fn time<T>(&self, solve: impl Fn() -> Result<T>) -> Result<(f64, T)> {
        let round = || {
            let start = Instant::now();
            solve().map(|answer| (start.elapsed().as_secs_f64(), answer))
        };
        let (mut seconds, answer) = round()?;
        for _ in 1..self.rounds {
            seconds = seconds.min(round()?.0);
        }
        Ok((seconds, answer))
    }

    fn row(&self, job: &str, ours: f64, peer: &str, theirs: f64) -> Row {
        let [ours, theirs] = [ours, theirs].map(|sum| Seconds.of(sum / self.photographs as f64));
        let check = format!("{job}, {} labels, smoothing {}", self.labels, self.smoothing);
        Row::new(check, ours, peer, theirs).least_ratio(2.0)
    }
}
