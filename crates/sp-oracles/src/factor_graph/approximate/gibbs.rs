//! Gibbs sampling, one variable at a time.
//!
//! Zeros can wall a chain in, so many short chains are run, each from a random possible output.

use sp_core::Result;

use super::search::find_possible;
use crate::factor_graph::FactorGraph;
use crate::softmax::{draw, softmax};

const BURN_IN_SWEEPS: usize = 100;
const SWEEPS_PER_DRAW: usize = 5;
const DRAWS_PER_CHAIN: usize = 50;

pub(in crate::factor_graph) fn sample(
    graph: &FactorGraph,
    scores: &[f64],
    count: usize,
    uniform: &mut dyn FnMut() -> f64,
) -> Result<Vec<Vec<u32>>> {
    let mut choose = |scores: &mut [f64]| {
        softmax(scores);
        draw(scores, uniform())
    };
    let mut y = find_possible(graph, scores, &mut choose)??;
    let (mut draws, mut options) = (Vec::new(), Vec::new());
    for drawn in 0..count {
        let is_first = drawn.is_multiple_of(DRAWS_PER_CHAIN);
        if is_first && drawn > 0 {
            y = find_possible(graph, scores, &mut choose)?.unwrap_or(y);
        }
        for _ in 0..if is_first { BURN_IN_SWEEPS } else { SWEEPS_PER_DRAW } {
            for variable in (0..y.len()).filter(|&variable| graph.states()[variable] > 1) {
                conditional(graph, scores, &y, variable, &mut options);
                y[variable] = choose(&mut options) as u32;
            }
        }
        draws.push(y.clone());
    }
    Ok(draws)
}

/// The score of each state of `variable`, up to a constant, with the others as in `y`.
pub(super) fn conditional(
    graph: &FactorGraph,
    scores: &[f64],
    y: &[u32],
    variable: usize,
    out: &mut Vec<f64>,
) {
    out.clear();
    out.resize(graph.states()[variable] as usize, 0.0);
    for used in graph.uses(variable) {
        let first = graph.part(used.factor, y) - y[variable] as usize * used.stride;
        out.iter_mut()
            .enumerate()
            .for_each(|(state, sum)| *sum += scores[first + state * used.stride]);
    }
}
