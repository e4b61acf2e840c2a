//! Loopy belief propagation, and Bethe's estimate of log Z (Yedidia, Freeman and Weiss, 2005).

use std::ops::Add;

use sp_core::{Progress, Result};

use super::messages::Messages;
use crate::factor_graph::FactorGraph;
use crate::factor_graph::graph::project;
use crate::softmax::softmax;

const SWEEPS: usize = 500;
/// After so many sweeps it may be oscillating, and takes half steps.
const UNDAMPED_SWEEPS: usize = 20;
const TOLERANCE: f64 = 1e-9;
/// Around cycles of hard constraints, beliefs would fall without end, and swamp the messages' digits.
const LEAST_PROBABILITY: f64 = 1e-300;

pub(in crate::factor_graph) fn marginals(
    graph: &FactorGraph,
    scores: &[f64],
    expected: &mut [f64],
    progress: &dyn Progress,
) -> Result<f64> {
    let mut messages = Messages::new(graph, scores);
    let mut weights = Vec::new();
    for sweep in 0..SWEEPS {
        progress.proceed()?;
        let step = if sweep < UNDAMPED_SWEEPS { 1.0 } else { 0.5 };
        let mut change = 0.0_f64;
        for factor in messages.schedule(sweep) {
            let table = &mut expected[graph.table(factor)];
            messages.factor_belief(factor, table)?;
            weights.clear();
            weights.extend_from_slice(table);
            softmax(&mut weights);
            // Only what is impossible may look so.
            for (weight, _) in weights.iter_mut().zip(&*table).filter(|(_, log)| log.is_finite()) {
                *weight = weight.max(LEAST_PROBABILITY);
            }
            change = change.max(messages.send(factor, step, |stride, out| {
                out.fill(0.0);
                project(&weights, stride, out, f64::add);
                out.iter_mut().for_each(|probability| *probability = probability.ln());
            }));
        }
        if change < TOLERANCE {
            break;
        }
    }

    let mut log_z = 0.0;
    for factor in 0..graph.scopes().len() {
        let table = &mut expected[graph.table(factor)];
        messages.factor_belief(factor, table)?;
        softmax(table);
        let possible = table.iter().zip(&scores[graph.table(factor)]).filter(|(p, _)| **p > 0.0);
        log_z += possible.map(|(p, score)| p * (score - p.ln())).sum::<f64>();
    }
    for variable in 0..graph.states().len() {
        let mut belief = messages.belief(variable).to_vec();
        softmax(&mut belief);
        let entropy: f64 = belief.iter().filter(|&&p| p > 0.0).map(|p| -p * p.ln()).sum();
        log_z += (1.0 - graph.uses(variable).len() as f64) * entropy;
    }
    Ok(log_z)
}
