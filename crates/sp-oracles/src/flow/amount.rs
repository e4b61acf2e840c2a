//! From the cheapest flow of a free amount to the cheapest flow of a fixed one.
//!
//! A search from the source crosses the whole network, so one for each path would take quadratic
//! time. But the source's potential is a Lagrange multiplier: the lower it is, the more flows, and
//! the flow is the cheapest of its amount. A root search on the potential, of a few local re-solves,
//! comes close to the amount, and single paths do the rest.

use sp_core::{Error, Result};

use super::residual::Residual;

/// About as many searches from the source as one re-solve costs.
const PROBES: usize = 3;
/// Paths of equal cost say nothing of the slope. After this many, capacity scaling takes over.
const MAX_PROBES: usize = 64;
const MAX_TRIALS: usize = 24;
/// After this many trials in a row that send no new amount, ties or a full cut are in the way.
const MAX_STALLS: usize = 4;

/// A potential of the source, and how much of the amount is still to be sent there.
#[derive(Debug, Clone, Copy)]
struct Trial {
    potential: f64,
    missing: i64,
}

impl Trial {
    fn of(residual: &Residual, source: u32) -> Self {
        let node = &residual.nodes[source as usize];
        Self { potential: node.potential, missing: node.excess }
    }
}

/// Makes `source` send `amount`, given a balanced flow in which it and the sink are open.
pub(super) fn send_exactly(residual: &mut Residual, source: u32, amount: i64) -> Result<()> {
    residual.nodes[source as usize].excess += amount;
    residual.set_open(source, false);
    let start = Trial::of(residual, source);
    for probe in 1..=MAX_PROBES {
        let moved = match residual.nodes[source as usize].excess {
            0 => return Ok(()),
            1.. => residual.route::<true>(source, 1),
            _ => residual.route::<false>(source, 1),
        };
        if moved == 0 {
            return Err(Error::Infeasible);
        }
        if probe >= PROBES && Trial::of(residual, source).potential != start.potential {
            residual.set_open(source, true);
            approach(residual, source, start)?;
            residual.set_open(source, false);
            break;
        }
    }
    residual.balance()
}

/// Moves the source's potential until no more is missing than the probes since `start` moved.
fn approach(residual: &mut Residual, source: u32, start: Trial) -> Result<()> {
    // `near` is on the same side of the amount as `start`, and `far` beyond it.
    let (mut near, mut far) = (Trial::of(residual, source), None::<Trial>);
    let close_enough = (start.missing - near.missing).abs();
    let (mut missing, mut stalls) = (near.missing, 0);
    for _ in 0..MAX_TRIALS {
        if missing.abs() <= close_enough || stalls == MAX_STALLS {
            break;
        }
        let other = far.unwrap_or(start);
        let secant = near.missing as f64 / (near.missing - other.missing) as f64;
        // The limits keep a flat stretch from throwing the potential far off, or from stalling it.
        let share = if far.is_some() { secant.clamp(0.1, 0.9) } else { secant.clamp(-16.0, -0.1) };
        let potential = near.potential + share * (other.potential - near.potential);
        residual.nodes[source as usize].potential = potential;
        residual.balance()?;

        let trial = Trial::of(residual, source);
        missing = trial.missing;
        let stalled = missing == near.missing || missing == other.missing;
        stalls = if stalled { stalls + 1 } else { 0 };
        if missing.signum() == start.missing.signum() {
            near = trial;
        } else {
            far = Some(trial);
        }
    }
    Ok(())
}
