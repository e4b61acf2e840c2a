//! Belief propagation on the entropy `Σ_factors ρ H_factor + Σ_variables (1 − Σρ) H_variable`.
//!
//! With every ρ at 1 it is loopy, and gives Bethe's estimate of log Z (Yedidia, Freeman and Weiss,
//! 2005). With [`tree_weights`] it has one fixed point, whose log Z is an upper bound.

use std::collections::VecDeque;
use std::mem::replace;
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

/// A factor leads from its first variable in breadth-first order to its others. The weights of the
/// factors that lead to a variable sum to at most 1, so the entropy is a mixture of conditional ones,
/// which is concave and no less than the true entropy. Without cycles, all are 1.
pub(in crate::factor_graph) fn tree_weights(graph: &FactorGraph) -> Vec<f64> {
    let (variables, scopes) = (graph.states().len(), graph.scopes());
    let (mut firsts, mut leading) = (vec![None; scopes.len()], vec![0_u32; variables]);
    let (mut is_met, mut waiting) = (vec![false; variables], VecDeque::new());
    for root in 0..variables {
        waiting.extend((!replace(&mut is_met[root], true)).then_some(root));
        while let Some(first) = waiting.pop_front() {
            for factor in graph.uses(first).iter().map(|used| used.factor) {
                if firsts[factor].is_none() {
                    firsts[factor] = Some(first);
                    for other in graph.axes(factor).map(|axis| axis.0).filter(|&at| at != first) {
                        leading[other] += 1;
                        waiting.extend((!replace(&mut is_met[other], true)).then_some(other));
                    }
                }
            }
        }
    }
    let weight = |(factor, first): (usize, Option<usize>)| {
        let others = graph.axes(factor).map(|axis| axis.0).filter(|&at| Some(at) != first);
        1.0 / f64::from(others.map(|other| leading[other]).max().unwrap_or(1))
    };
    firsts.into_iter().enumerate().map(weight).collect()
}

/// `weight` gives each factor's ρ.
pub(in crate::factor_graph) fn marginals(
    graph: &FactorGraph,
    weight: &dyn Fn(usize) -> f64,
    scores: &[f64],
    expected: &mut [f64],
    progress: &dyn Progress,
) -> Result<f64> {
    let mut messages = Messages::new(graph, scores);
    let mut chances = Vec::new();
    for sweep in 0..SWEEPS {
        progress.proceed()?;
        let step = if sweep < UNDAMPED_SWEEPS { 1.0 } else { 0.5 };
        let mut change = 0.0_f64;
        for factor in messages.schedule(sweep) {
            let table = &mut expected[graph.table(factor)];
            messages.weighted_belief(factor, weight(factor), table)?;
            chances.clear();
            chances.extend_from_slice(table);
            softmax(&mut chances);
            // Only what is impossible may look so.
            for (chance, _) in chances.iter_mut().zip(&*table).filter(|(_, log)| log.is_finite()) {
                *chance = chance.max(LEAST_PROBABILITY);
            }
            change = change.max(messages.send(factor, step * weight(factor), |stride, out| {
                out.fill(0.0);
                project(&chances, stride, out, f64::add);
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
        messages.weighted_belief(factor, weight(factor), table)?;
        softmax(table);
        let possible = table.iter().zip(&scores[graph.table(factor)]).filter(|(p, _)| **p > 0.0);
        log_z += possible.map(|(p, score)| p * (score - weight(factor) * p.ln())).sum::<f64>();
    }
    for variable in 0..graph.states().len() {
        let mut belief = messages.belief(variable).to_vec();
        softmax(&mut belief);
        let entropy: f64 = belief.iter().filter(|&&p| p > 0.0).map(|p| -p * p.ln()).sum();
        let counted: f64 = graph.uses(variable).iter().map(|used| weight(used.factor)).sum();
        log_z += (1.0 - counted) * entropy;
    }
    Ok(log_z)
}
