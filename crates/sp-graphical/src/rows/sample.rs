//! Rows drawn from a net: parents first in a Bayes net, by inference in a Markov net.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sp_core::Sample;
use sp_io::{Output, Result};

use super::{Options, write_row};
use crate::{Data, Net};

/// The cells that are drawn from a Markov net at once.
const BATCH_CELLS: usize = 1 << 22;

/// Draws rows into memory.
pub fn sample(net: &Net, rows: usize, options: Options<'_>) -> Result<Data> {
    let mut cells = Vec::new();
    for_each_draw(net, rows, options, |row| {
        cells.extend_from_slice(row);
        Ok(())
    })?;
    Data::new(net.variables().to_vec(), cells)
}

/// Writes rows as CSV while they are drawn, below a line of names if `header` is set.
pub fn write_sample(
    net: &Net,
    rows: usize,
    header: bool,
    out: &mut Output,
    options: Options<'_>,
) -> Result<()> {
    if header {
        write_row(out, net.variables().iter().map(|variable| &variable.name))?;
    }
    for_each_draw(net, rows, options, |row| {
        write_row(out, row.iter().zip(net.variables()).map(|(&state, v)| &v.states[state as usize]))
    })
}

fn for_each_draw(
    net: &Net,
    rows: usize,
    options: Options<'_>,
    mut take: impl FnMut(&[u32]) -> Result<()>,
) -> Result<()> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(options.seed);
    let (Some(order), Some(probabilities)) = (net.parents_first(), net.probabilities()) else {
        let inference = options.compile(net)?;
        options.warn_unless(inference.is_exact());
        let batch = BATCH_CELLS.div_ceil(net.variables().len().max(1));
        return (0..rows).step_by(batch).try_for_each(|done| {
            let count = batch.min(rows - done);
            let drawn = inference.sample(net.scores(), count, &mut || random.random())?;
            drawn.iter().try_for_each(|row| take(row))
        });
    };
    let mut row = vec![0; net.variables().len()];
    (0..rows).try_for_each(|_| {
        for v in order.iter().map(|&v| v as usize) {
            row[v] = 0;
            let states = net.variables()[v].states.len();
            let chances = &probabilities[net.graph().part(v, &row)..][..states];
            let mut left: f64 = random.random();
            // Rounding may leave a little over, and that goes to the last possible state.
            for (state, &chance) in (0..).zip(chances).filter(|(_, chance)| **chance > 0.0) {
                (row[v], left) = (state, left - chance);
                if left < 0.0 {
                    break;
                }
            }
        }
        take(&row)
    })
}
