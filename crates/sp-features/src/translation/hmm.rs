//! Link posteriors of the alignment HMM (Vogel, Ney and Tillmann, 1996), by scaled
//! forward–backward. Each word of one sentence is a step; its state is a position in the other.
//!
//! A jump is either local, at most [`REACH`] positions, or lands anywhere. A step thus costs
//! O(positions × REACH) instead of O(positions²). An unlinked word stays where it is.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::grid::{Grid, LANES};

const REACH: usize = 7;
const TAPS: usize = 2 * REACH + 1;
/// The local jumps from −REACH to +REACH, then the far one.
pub(super) const JUMPS: usize = TAPS + 1;
const FAR: usize = TAPS;
/// Keeps values out of the denormal range, where some processors are a hundred times slower.
const TINY: f32 = 1e-18;

/// The probability or the expected count of each jump from −7 to +7 positions, then of a far one.
pub type Jumps = [f32; JUMPS];

/// Before training: mostly one position onwards.
pub(super) fn initial_jumps() -> Jumps {
    let mut jumps = std::array::from_fn(|tap| 0.6_f32.powi(tap.abs_diff(REACH + 1) as i32));
    jumps[FAR] = 1.0;
    normalized(jumps)
}

pub(super) fn normalized(counts: Jumps) -> Jumps {
    let total: f32 = counts.iter().sum();
    // Every jump stays possible, however small the corpus.
    counts.map(|count| (count + 1e-4 * total + TINY) / (1.0016 * total + JUMPS as f32 * TINY))
}

/// The buffers of one thread.
#[derive(Default)]
pub(super) struct Hmm {
    /// Per step, the mass that jumps from each position, divided by the jumps open to it.
    departures: Grid,
    /// Per step, the same for the start, which lies before the first position.
    start_departures: Vec<f32>,
    /// Per step, what makes the forward values sum to 1.
    scales: Vec<f32>,
    /// Per position, one over the probability of the jumps that stay inside the sentence.
    normalizers: Vec<f32>,
    /// The forward values, and later the backward ones.
    state: Vec<f32>,
    /// One row with zeros on both sides, so that a local jump is a shifted load.
    margined: Vec<f32>,
}

impl Hmm {
    /// `grid[step][position]` is the weight of that link on entry and its posterior on return.
    /// `unlinked[step]` is the weight of no link. Returns the expected jumps.
    pub(super) fn posteriors(&mut self, jumps: &Jumps, unlinked: &[f32], grid: &mut Grid) -> Jumps {
        dispatch!(Level::new(), simd => self.forward_backward(simd, jumps, unlinked, grid))
    }

    #[inline(always)]
    fn forward_backward<S: Simd>(
        &mut self,
        simd: S,
        jumps: &Jumps,
        unlinked: &[f32],
        grid: &mut Grid,
    ) -> Jumps {
        let positions = grid.columns();
        // The mass of the local jumps from `from` that land on a position or on the end.
        let open = |from: isize| {
            let first = (REACH as isize - from).max(0) as usize;
            let last = (positions as isize + REACH as isize - from).min(TAPS as isize - 1) as usize;
            jumps[first..=last].iter().sum::<f32>() + jumps[FAR]
        };
        self.normalizers.clear();
        self.normalizers.extend((0..positions as isize).map(|from| 1.0 / open(from)));
        self.normalizers.resize(grid.stride(), 0.0);
        self.forward(simd, jumps, unlinked, grid, 1.0 / open(-1));
        self.backward(simd, jumps, unlinked, grid)
    }

    /// Leaves each step's arrivals in the row after its departures.
    #[inline(always)]
    fn forward<S: Simd>(
        &mut self,
        simd: S,
        jumps: &Jumps,
        unlinked: &[f32],
        weights: &Grid,
        start_normalizer: f32,
    ) {
        let (steps, stride) = (weights.rows(), weights.stride());
        let load = |values: &[f32]| f32x16::from_slice(simd, &values[..LANES]);
        let far = jumps[FAR] / weights.columns() as f32;
        self.departures.reset(2 * steps, weights.columns());
        self.start_departures.clear();
        self.scales.clear();
        for (buffer, length) in [(&mut self.state, stride), (&mut self.margined, stride + LANES)] {
            buffer.clear();
            buffer.resize(length, 0.0);
        }
        let (mut at_start, mut scale) = (1.0, 1.0);
        for (step, &unlinked) in unlinked.iter().enumerate() {
            let mut departing = f32x16::splat(simd, 0.0);
            let departures = self.departures.row_mut(2 * step);
            for block in (0..stride).step_by(LANES) {
                let mass = load(&self.state[block..]) * load(&self.normalizers[block..]) * scale;
                mass.store_slice(&mut departures[block..][..LANES]);
                mass.store_slice(&mut self.margined[REACH + block..][..LANES]);
                departing += mass;
            }
            let from_start = at_start * scale * start_normalizer;
            self.margined[REACH - 1] = from_start;
            self.start_departures.push(from_start);
            let anywhere = (departing.reduce_sum() + from_start) * far;

            let mut total = f32x16::splat(simd, 0.0);
            let (weights, arrivals) = (weights.row(step), self.departures.row_mut(2 * step + 1));
            for block in (0..stride).step_by(LANES) {
                let window = &self.margined[block..][..LANES + TAPS - 1];
                let mut sums = [f32x16::splat(simd, 0.0); 3];
                for tap in 0..TAPS {
                    sums[tap % 3] =
                        load(&window[TAPS - 1 - tap..]).mul_add(jumps[tap], sums[tap % 3]);
                }
                let arriving = (sums[0] + sums[1] + sums[2] + anywhere) * load(&weights[block..]);
                arriving.store_slice(&mut arrivals[block..][..LANES]);
                let mass = load(&self.state[block..]).mul_add(scale * unlinked, arriving);
                mass.store_slice(&mut self.state[block..][..LANES]);
                total += mass;
            }
            at_start = if at_start > TINY { at_start * scale * unlinked } else { 0.0 };
            scale = 1.0 / (total.reduce_sum() + at_start);
            self.scales.push(scale);
        }
    }

    #[inline(always)]
    fn backward<S: Simd>(
        &mut self,
        simd: S,
        jumps: &Jumps,
        unlinked: &[f32],
        grid: &mut Grid,
    ) -> Jumps {
        let (positions, stride) = (grid.columns(), grid.stride());
        let load = |values: &[f32]| f32x16::from_slice(simd, &values[..LANES]);
        let far = jumps[FAR] / positions as f32;

        let mut evidence = 0.0;
        for (position, value) in self.state[..positions].iter_mut().enumerate() {
            let local = jumps[..TAPS].get(REACH + positions - position).copied();
            let to_end = (local.unwrap_or(0.0) + far) * self.normalizers[position];
            evidence += std::mem::replace(value, to_end) * to_end;
        }
        let last_scale = self.scales[grid.rows() - 1];
        self.state.iter_mut().for_each(|value| *value /= evidence * last_scale);
        self.margined[REACH - 1] = 0.0;

        let mut local_counts = [f32x16::splat(simd, 0.0); TAPS];
        let mut counts = [0.0; JUMPS];
        for (step, &unlinked) in unlinked.iter().enumerate().rev() {
            let (scale, row) = (self.scales[step], grid.row_mut(step));
            let (departures, arrivals) =
                (self.departures.row(2 * step), self.departures.row(2 * step + 1));
            let mut onward = f32x16::splat(simd, 0.0);
            for block in (0..stride).step_by(LANES) {
                let future = load(&self.state[block..]) * scale;
                let weighted = future * load(&row[block..]);
                weighted.store_slice(&mut self.margined[REACH + block..][..LANES]);
                onward += weighted;
                (future * load(&arrivals[block..])).store_slice(&mut row[block..][..LANES]);
            }
            let onward = onward.reduce_sum();

            let mut departing = f32x16::splat(simd, 0.0);
            for block in (0..stride).step_by(LANES) {
                let window = &self.margined[block..][..LANES + TAPS - 1];
                let departure = load(&departures[block..]);
                let mut sums = [f32x16::splat(simd, 0.0); 3];
                for tap in 0..TAPS {
                    let landing = load(&window[tap..]);
                    sums[tap % 3] = landing.mul_add(jumps[tap], sums[tap % 3]);
                    local_counts[tap] = landing.mul_add(departure, local_counts[tap]);
                }
                departing += departure;
                let jumping =
                    (sums[0] + sums[1] + sums[2] + onward * far) * load(&self.normalizers[block..]);
                let future = load(&self.state[block..]).mul_add(scale * unlinked, jumping);
                future.store_slice(&mut self.state[block..][..LANES]);
            }
            let from_start = self.start_departures[step];
            if from_start > 0.0 {
                for (count, landing) in
                    counts[REACH + 1..TAPS].iter_mut().zip(&self.margined[REACH..])
                {
                    *count += from_start * landing;
                }
            }
            counts[FAR] += (departing.reduce_sum() + from_start) * onward;
        }
        for tap in 0..TAPS {
            counts[tap] = (counts[tap] + local_counts[tap].reduce_sum()) * jumps[tap];
        }
        counts[FAR] *= far;
        counts
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Sums over every alignment. `None` is an unlinked step.
    fn enumerate(jumps: &Jumps, unlinked: &[f32], weights: &Grid) -> (Vec<f64>, [f64; JUMPS]) {
        let (steps, positions) = (weights.rows(), weights.columns());
        let local = |from: isize, to: isize| {
            let tap = usize::try_from(to - from + REACH as isize).ok().filter(|&tap| tap < TAPS);
            (tap, tap.map_or(0.0, |tap| f64::from(jumps[tap])))
        };
        let far = f64::from(jumps[FAR]) / positions as f64;
        let open = |from| {
            (0..=positions as isize).map(|to| local(from, to).1).sum::<f64>()
                + f64::from(jumps[FAR])
        };
        let (mut links, mut counts, mut total) = (vec![0.0; steps * positions], [0.0; JUMPS], 0.0);
        for code in 0..(positions + 1).pow(steps as u32) {
            let choice =
                |step| (code / (positions + 1).pow(step as u32) % (positions + 1)).checked_sub(1);
            let (mut weight, mut from, mut used) = (1.0, -1, [0.0; JUMPS]);
            for (step, &unlinked) in unlinked.iter().enumerate() {
                let Some(to) = choice(step) else {
                    weight *= f64::from(unlinked);
                    continue;
                };
                let (tap, near) = local(from, to as isize);
                weight *= f64::from(weights.get(step, to)) * (near + far) / open(from);
                used[FAR] += far / (near + far);
                used[tap.unwrap_or(FAR)] += near / (near + far);
                from = to as isize;
            }
            if from >= 0 {
                weight *= (local(from, positions as isize).1 + far) / open(from);
                total += weight;
                counts.iter_mut().zip(used).for_each(|(count, used)| *count += weight * used);
                for step in 0..steps {
                    choice(step).inspect(|to| links[step * positions + to] += weight);
                }
            }
        }
        (links.iter().map(|link| link / total).collect(), counts.map(|count| count / total))
    }

    proptest! {
        #![proptest_config(crate::seeded(24))]

        #[test]
        fn posteriors_and_jumps_match_enumeration_at_every_vector_width(
            steps in 1..4_usize,
            positions in 1..20_usize,
            values in prop::collection::vec(0.01..5.0_f32, 64),
            counts in prop::array::uniform16(0.01..1.0_f32),
        ) {
            let (jumps, unlinked) = (normalized(counts), &values[60..60 + steps]);
            let mut weights = Grid::default();
            weights.reset(steps, positions);
            for step in 0..steps {
                weights.row_mut(step)[..positions].copy_from_slice(&values[20 * step..][..positions]);
            }
            let (links, expected) = enumerate(&jumps, unlinked, &weights);
            let mut hmm = Hmm::default();
            for level in [Level::new(), Level::baseline()] {
                let mut grid = weights.clone();
                let counts =
                    dispatch!(level, simd => hmm.forward_backward(simd, &jumps, unlinked, &mut grid));
                for (cell, link) in links.iter().enumerate() {
                    let found = grid.get(cell / positions, cell % positions);
                    prop_assert!((f64::from(found) - link).abs() < 1e-5);
                }
                for (count, expected) in counts.into_iter().zip(expected) {
                    prop_assert!((f64::from(count) - expected).abs() < 1e-5);
                }
            }
        }
    }
}
