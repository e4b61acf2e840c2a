//! Dual decomposition by block coordinate descent: MPLP (Globerson and Jaakkola, 2007).
//!
//! Messages move score between factors and variables without changing any output's total. So the
//! sum of each one's own maximum bounds the best total, and every update lowers that bound.

use sp_core::{Progress, Quality, Result};

use super::gibbs::conditional;
use super::messages::Messages;
use super::search::find_possible;
use crate::factor_graph::FactorGraph;
use crate::factor_graph::graph::{argmax, project};
use crate::softmax::greatest;

const SWEEPS: usize = 512;
const TOLERANCE: f64 = 1e-9;
const MAX_CLIMBS: usize = 100;

pub(in crate::factor_graph) fn maximize(
    graph: &FactorGraph,
    scores: &[f64],
    y: &mut Vec<u32>,
    progress: &dyn Progress,
) -> Result<Quality> {
    let (factors, variables) = (0..graph.scopes().len(), 0..graph.states().len());
    let mut messages = Messages::new(graph, scores);
    let mut tables = vec![0.0; scores.len()];
    let (mut best, mut bound, mut failure) = (f64::NEG_INFINITY, f64::INFINITY, None);
    for sweep in 1..=SWEEPS {
        progress.proceed()?;
        for factor in messages.schedule(sweep) {
            let table = &mut tables[graph.table(factor)];
            messages.factor_belief(factor, table)?;
            let sharers = graph.scopes()[factor].len() as f64;
            messages.send(factor, 1.0, |stride, out| {
                out.fill(f64::NEG_INFINITY);
                project(table, stride, out, f64::max);
                out.iter_mut().for_each(|score| *score /= sharers);
            });
        }
        if !sweep.is_power_of_two() {
            continue;
        }
        let last_bound = bound;
        bound = variables.clone().map(|variable| greatest(messages.belief(variable))).sum();
        for factor in factors.clone() {
            let table = &mut tables[graph.table(factor)];
            bound += messages.residual(factor, table)?;
            messages.factor_belief(factor, table)?;
        }
        match find_possible(graph, &tables, &mut |scores| argmax(scores))? {
            Ok(mut found) => {
                climb(graph, scores, &mut found);
                let score = factors.clone().map(|factor| scores[graph.part(factor, &found)]).sum();
                if score > best {
                    (best, *y) = (score, found);
                }
            }
            Err(gave_up) => failure = Some(gave_up),
        }
        if (bound - best).min(last_bound - bound) <= TOLERANCE * bound.abs().max(1.0) {
            break;
        }
    }
    match failure {
        Some(gave_up) if best == f64::NEG_INFINITY => Err(gave_up.into()),
        _ => Ok(Quality::Bounded { gap: (bound - best).max(0.0) }),
    }
}

/// Changes one variable at a time while that raises the score.
fn climb(graph: &FactorGraph, scores: &[f64], y: &mut [u32]) {
    let mut options = Vec::new();
    for _ in 0..MAX_CLIMBS {
        let mut moved = false;
        for variable in 0..y.len() {
            conditional(graph, scores, y, variable, &mut options);
            let best = argmax(&options);
            if options[best] > options[y[variable] as usize] {
                (y[variable], moved) = (best as u32, true);
            }
        }
        if !moved {
            break;
        }
    }
}
