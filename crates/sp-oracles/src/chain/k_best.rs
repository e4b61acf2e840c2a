//! The best few label sequences, by Lawler's (1972) partition, in O(count · length · K) time after
//! Viterbi's pass.
//!
//! Each further sequence shares a suffix with a listed one, departs from it at one position, and
//! takes the best prefix from there.

use std::collections::BTreeSet;

use sp_core::Structure;

use super::{Chain, viterbi::Viterbi};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Departure {
    /// The bits of its shortfall from the best score. That is not negative, so they sort as it does.
    regret: u64,
    parent: usize,
    position: usize,
    label: usize,
}

/// `viterbi` has just found `best`.
pub(super) fn list(
    chain: Chain,
    scores: &[f64],
    viterbi: &Viterbi,
    best: Vec<u32>,
    count: usize,
) -> Vec<(Vec<u32>, f64)> {
    let mut listed: Vec<(Vec<u32>, f64)> = Vec::new();
    let mut waiting = BTreeSet::new();
    let (mut y, mut open, mut regret) = (best, chain.length, 0.0);
    while listed.len() < count {
        let (parent, wanted) = (listed.len(), count - listed.len() - 1);
        let mut bar = f64::INFINITY.to_bits();
        for position in 0..open {
            let (prefixes, next) = (viterbi.prefixes(chain, position), y.get(position + 1));
            let through = |label: usize| {
                prefixes[label]
                    + next.map_or(0.0, |&to| scores[chain.transition(label, to as usize)])
            };
            let taken = y[position] as usize;
            for label in (0..chain.labels).filter(|&label| label != taken) {
                let regret = (regret + (through(taken) - through(label)).max(0.0)).to_bits();
                if regret < bar {
                    waiting.insert(Departure { regret, parent, position, label });
                    if waiting.len() > wanted {
                        bar = waiting.pop_last().map_or(bar, |worst| worst.regret);
                    }
                }
            }
        }
        listed.push((y.clone(), chain.score(scores, &y)));
        let Some(next) = waiting.pop_first() else { break };
        y.clone_from(&listed[next.parent].0);
        y[next.position] = next.label as u32;
        viterbi.trace_back(chain, scores, &mut y[..=next.position]);
        (open, regret) = (next.position, f64::from_bits(next.regret));
    }
    // Regrets and scores round differently.
    listed.sort_by(|a, b| b.1.total_cmp(&a.1));
    listed
}
