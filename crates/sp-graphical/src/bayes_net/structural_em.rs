//! Structural EM (Friedman, 1998): fill the holes from the present net, search for arcs on the
//! filled rows, fit those arcs by EM, and repeat.
//!
//! A search asks for the counts of thousands of families, so the holes are filled with several
//! draws from their posterior. Graphs are compared on the rows as they are.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use sp_core::Progress;
use sp_io::Result;

use super::columns::Columns;
use super::em::{Em, Run};
use super::{Builder, Dag};
use crate::Data;
use crate::rows::draw_holes;

/// Rounds without a better graph, after which the search ends.
const PATIENCE: usize = 3;
const MAX_ROUNDS: usize = 30;
/// Each row is filled often enough to make about so many.
const FILLED_ROWS: usize = 1 << 16;
const MAX_DRAWS: usize = 32;
/// Enough to tell graphs apart; the winner is fitted to the user's tolerance.
const ROUND_TOLERANCE: f64 = 1e-5;
const ROUND_PASSES: usize = 40;
/// The most joint states of the hidden parents that a variable starts with.
const MAX_HIDDEN_STATES: usize = 16;

/// Searches complete rows for a graph, given the one it returned last.
pub(super) type Propose<'a> =
    dyn Fn(&Columns, Option<&Dag>, &mut Xoshiro256PlusPlus) -> Result<Dag> + 'a;

pub(super) fn run<'a>(
    data: &'a Data,
    options: &Builder,
    propose: &Propose<'_>,
    random: &mut Xoshiro256PlusPlus,
    progress: &dyn Progress,
) -> Result<(Em<'a>, Run)> {
    let draws = (FILLED_ROWS / data.len()).clamp(1, MAX_DRAWS);
    let mut em = Em::new(data, first_graph(data), options)?;
    let mut run = em.start(options.restarts, random, progress)?;
    let (mut best, mut idle) = (None::<(f64, Dag, Vec<f64>)>, 0);
    run = em.improve(run, ROUND_TOLERANCE, ROUND_PASSES, progress)?;
    for round in 1..=MAX_ROUNDS {
        progress.stage(&format!("structural EM, round {round}"), None);
        let inference = em.inference.as_ref().expect("the data has holes");
        let mut cells = Vec::from_iter(data.rows().flat_map(|row| row.repeat(draws)));
        draw_holes(inference, &run.estimate.logs, &mut cells, random.random())?;
        let filled = Data::new(data.variables().to_vec(), cells)?;

        let last = (round > 1).then_some(&em.tables.dag);
        let dag = propose(&Columns::new(&filled, draws as u32), last, random)?;
        em = Em::new(data, dag, options)?;
        let mut counts = em.tables.count(&filled.distinct());
        counts.iter_mut().for_each(|count| *count /= draws as f64);
        run =
            em.improve(em.start_from_counts(&counts)?, ROUND_TOLERANCE, ROUND_PASSES, progress)?;

        let score = em.score(&run.estimate, options.criterion);
        let gain = best.as_ref().map_or(f64::INFINITY, |(best, ..)| score - best);
        // Less than this may only be where EM happened to stop.
        idle = if gain > 1.0 + ROUND_TOLERANCE * data.len() as f64 { 0 } else { idle + 1 };
        if gain > 0.0 {
            best = Some((score, em.tables.dag.clone(), run.estimate.probabilities.clone()));
        }
        if idle == PATIENCE {
            break;
        }
    }
    let (_, dag, probabilities) = best.expect("the first round gains");
    let em = Em::new(data, dag, options)?;
    let run = em.start_at(probabilities)?;
    Ok((em, run))
}

/// No arcs, except from hidden variables: one that started alone would stay alone.
fn first_graph(data: &Data) -> Dag {
    let (hidden, mut dag) = (data.hidden(), Dag::empty(data.variables().len()));
    let shown = (0..).zip(&mut dag.0).filter(|(v, _)| !hidden.contains(v));
    for (turn, (_, parents)) in shown.enumerate() {
        let mut joint = 1;
        for &parent in hidden.iter().cycle().skip(turn).take(hidden.len()) {
            joint *= data.variables()[parent as usize].states.len();
            if joint > MAX_HIDDEN_STATES && !parents.is_empty() {
                break;
            }
            parents.push(parent);
        }
    }
    dag
}
