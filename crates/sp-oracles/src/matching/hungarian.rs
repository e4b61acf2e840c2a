//! pathfinding's Kuhn–Munkres, O(rows² × columns), behind a guard.
//!
//! It needs ordered weights, may wrap on overflow, and never returns from an infeasible pattern of
//! infinities. So it gets 128-bit integers with room to spare, and a finite price on forbidden pairs.

use pathfinding::{kuhn_munkres::kuhn_munkres, matrix::Matrix};
use sp_core::{Error, Result};

use super::costs::Costs;

/// The integer that the largest finite magnitude becomes.
const SCALE: f64 = (1_u128 << 88) as f64;
/// Outweighs any difference between assignments of 2¹⁵ rows, the most that a matching can have.
const FORBIDDEN: i128 = -(1 << 105);

/// Each row's column in the cheapest assignment.
pub(super) fn assign(costs: &Costs) -> Result<Vec<usize>> {
    let largest = (0..costs.rows)
        .flat_map(|row| costs.row(row).as_flattened())
        .filter(|cost| cost.is_finite())
        .fold(f64::MIN_POSITIVE, |largest, cost| largest.max(cost.abs()));
    let weights = Matrix::from_fn(costs.rows, costs.columns, |(row, column)| {
        let cost = costs.at(row, column);
        if cost.is_finite() { (-cost / largest * SCALE) as i128 } else { FORBIDDEN }
    });
    let (_, columns) = kuhn_munkres(&weights);
    let allowed =
        columns.iter().enumerate().all(|(row, &column)| costs.at(row, column).is_finite());
    if allowed { Ok(columns) } else { Err(Error::Infeasible) }
}
