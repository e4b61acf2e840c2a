//! All marginals of a Bayes net, compiling included, on one thread, beside pyAgrum.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use sp_graphical::Net;

use super::Row;
use super::python::Python;
use crate::process::run;
use crate::table::Unit::Seconds;
use crate::workspace::Workspace;

const NETS: [&str; 3] = ["andes", "pigs", "pathfinder"];
const ROUNDS: usize = 7;
/// pyAgrum reads BIF's numbers as f32.
const TOLERANCE: f64 = 1e-5;

#[derive(Deserialize)]
struct Timing {
    engine: String,
    seconds: f64,
    marginals: BTreeMap<String, Vec<f64>>,
}

pub fn all_marginals(workspace: &Workspace) -> Result<Vec<Row>> {
    let python = Python::with(workspace, &["pyagrum"])?;
    let (folder, scratch) = (workspace.datasets().fetch("bnlearn")?, workspace.scratch()?);
    let mut rows = Vec::new();
    for name in NETS {
        let net = Net::load(folder.join(format!("{name}.bif")))?;
        let (mut seconds, mut marginals) = (f64::INFINITY, Vec::new());
        for _ in 0..ROUNDS {
            let start = Instant::now();
            marginals = net.query().marginals()?.value;
            seconds = seconds.min(start.elapsed().as_secs_f64());
        }

        // The peer reads the net as we write it, which checks that it can.
        let path = scratch.path().join("net.bif");
        net.save(&path)?;
        let theirs: Timing =
            run(python.driver("agrum.py").arg(&path).arg(ROUNDS.to_string()))?.json()?;
        for (variable, ours) in net.variables().iter().zip(&marginals) {
            let other = theirs.marginals.get(&variable.name).context("pyAgrum lacks a variable")?;
            let agree = ours.iter().zip(other).filter(|(a, b)| (*a - *b).abs() < TOLERANCE);
            ensure!(agree.count() == ours.len(), "in {name}, pyAgrum differs on {}", variable.name);
        }
        let (check, peer) =
            (format!("all marginals of {name}"), format!("pyAgrum, {}", theirs.engine));
        rows.push(
            Row::new(check, Seconds.of(seconds), peer, Seconds.of(theirs.seconds)).least_ratio(5.0),
        );
    }
    Ok(rows)
}
