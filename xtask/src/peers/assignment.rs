//! Perfect assignment on uniform scores, beside `lap.lapjv` and SciPy.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::Instant;

use anyhow::{Result, ensure};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::Deserialize;
use sp_oracles::matching::Matching;
use sp_oracles::sp_core::Structure;

use super::Row;
use super::python::Python;
use crate::process::run;
use crate::table::Unit::Seconds;
use crate::workspace::Workspace;

/// Each size, and how many matrices of it. One small matrix alone would train the branch predictor.
const SIZES: [(usize, usize); 2] = [(30, 1000), (1000, 10)];
const ROUNDS: usize = 5;
/// The peer that we must be no slower than.
const FASTEST_PEER: &str = "lap.lapjv";

#[derive(Deserialize)]
struct Timing {
    /// Per matrix, in the best round.
    seconds: f64,
    optima: Vec<f64>,
}

pub fn beside_lap_and_scipy(workspace: &Workspace) -> Result<Vec<Row>> {
    let python = Python::with(workspace, &["lap", "scipy"])?;
    let scratch = workspace.scratch()?;
    let path = scratch.path().join("matrices");
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut rows = Vec::new();
    for (n, count) in SIZES {
        let scores: Vec<f64> = (0..count * n * n).map(|_| rng.random()).collect();
        let mut file = BufWriter::new(File::create(&path)?);
        scores.iter().try_for_each(|score| file.write_all(&score.to_le_bytes()))?;
        file.flush()?;

        let ours = time_matching(&scores, n)?;
        let mut driver = python.driver("assignment.py");
        driver.arg(&path).args([n.to_string(), ROUNDS.to_string()]);
        for (peer, theirs) in run(&mut driver)?.json::<BTreeMap<String, Timing>>()? {
            let agree =
                ours.optima.iter().zip(&theirs.optima).filter(|(a, b)| (*a - *b).abs() < 1e-9);
            ensure!(agree.count() == count, "at n = {n}, our optima differ from those of {peer}");
            let check = format!("assignment, n = {n}");
            let row = Row::new(check, Seconds.of(ours.seconds), &peer, Seconds.of(theirs.seconds));
            rows.push(if peer == FASTEST_PEER { row.least_ratio(1.0) } else { row });
        }
    }
    Ok(rows)
}

/// Every call checks its input and allocates its buffers, as the peers' calls do.
fn time_matching(scores: &[f64], n: usize) -> Result<Timing> {
    let matrices = || scores.chunks(n * n);
    let (mut seconds, mut answers) = (f64::INFINITY, Vec::new());
    for _ in 0..ROUNDS {
        let start = Instant::now();
        answers = matrices()
            .map(|matrix| Matching::perfect(n, n)?.best(matrix))
            .collect::<Result<_, _>>()?;
        seconds = seconds.min(start.elapsed().as_secs_f64() / answers.len() as f64);
    }
    let total =
        |(matrix, parts): (&[f64], Vec<u32>)| parts.iter().map(|&part| matrix[part as usize]).sum();
    Ok(Timing { seconds, optima: matrices().zip(answers).map(total).collect() })
}
