//! One example's block of the structured SVM's dual, kept as a mixture of the oracle's answers.
//!
//! Each answer `y` is a plane `loss(y) − w·ψ(y)` under the example's hinge, with
//! `ψ(y) = φ(gold) − φ(y)`. A pairwise step moves share from the lowest plane in use to the highest
//! (Osokin et al., 2016). The planes' products are kept, so that further steps cost O(planes) and
//! the weights are touched once a visit.

use super::dual_weights::DualWeights;
use crate::sparse::{Accumulator, SparseVector};

/// Bounds the memory of a block. Past it, the two planes of least share become one.
const MAX_PLANES: usize = 24;
/// A plane without share is dropped after this many visits.
const MAX_IDLE_VISITS: u8 = 4;
const MAX_STEPS_A_VISIT: usize = 16;

struct Plane {
    direction: SparseVector,
    loss: f64,
    /// The dual variable α; a block's shares sum to 1.
    share: f64,
    idle_visits: u8,
    /// `direction · direction` of every plane of the block, in order.
    products: Vec<f64>,
}

pub(super) struct WorkingSet {
    /// The first is the gold output's own, with ψ = 0. It is never dropped.
    planes: Vec<Plane>,
}

impl WorkingSet {
    /// The block that adds nothing to the weights.
    pub fn new(gold_loss: f64) -> Self {
        let direction = SparseVector::default();
        let gold =
            Plane { direction, loss: gold_loss, share: 1.0, idle_visits: 0, products: vec![0.0] };
        Self { planes: vec![gold] }
    }

    /// `Σ α loss`.
    pub fn expected_loss(&self) -> f64 {
        self.planes.iter().map(|plane| plane.share * plane.loss).sum()
    }

    /// Multiplies the block's part of the weights by `factor ≤ 1`, giving the rest to the gold.
    pub fn shrink(&mut self, factor: f64) {
        self.planes.iter_mut().for_each(|plane| plane.share *= factor);
        self.planes[0].share += 1.0 - factor;
    }

    /// Raises the dual on this block, and returns the block's gap as it was before.
    ///
    /// `answer` is a new plane's ψ and loss. `rate` is `1 / λn`, and `scratch` is empty.
    pub fn improve(
        &mut self,
        answer: Option<(SparseVector, f64)>,
        weights: &mut DualWeights,
        rate: f64,
        scratch: &mut Accumulator,
    ) -> f64 {
        let height = |direction: &SparseVector, loss: f64| loss - direction.dot(weights.get());
        if answer.is_some() && self.planes.len() == MAX_PLANES {
            self.make_room(scratch);
        }
        let mut heights = [f64::NEG_INFINITY; MAX_PLANES];
        for (slot, plane) in heights.iter_mut().zip(&self.planes) {
            *slot = height(&plane.direction, plane.loss);
        }
        let mut highest = heights.into_iter().fold(f64::NEG_INFINITY, f64::max);
        if let Some((direction, loss)) = answer {
            let new_height = height(&direction, loss);
            // Also keeps out a plane that is already here, but for rounding.
            if new_height > highest + 1e-13 * (1.0 + highest.abs()) {
                (heights[self.planes.len()], highest) = (new_height, new_height);
                self.push(direction, loss, 0.0, scratch);
            }
        }
        let heights = &mut heights[..self.planes.len()];
        let gap = self.planes.iter().zip(&*heights).map(|(p, h)| p.share * (highest - h)).sum();

        let changes = self.pairwise_steps(heights, rate);
        for (plane, change) in self.planes.iter_mut().zip(changes) {
            if change != 0.0 {
                plane.direction.add_to(rate * change, weights);
            }
            plane.idle_visits =
                if plane.share > 0.0 { 0 } else { plane.idle_visits.saturating_add(1) };
        }
        for index in (1..self.planes.len()).rev() {
            if self.planes[index].idle_visits > MAX_IDLE_VISITS {
                self.remove(index);
            }
        }
        gap
    }

    /// Returns the change of each plane's share. Sign constraints only flatten the dual, so steps
    /// that ignore them still go uphill.
    fn pairwise_steps(&mut self, heights: &mut [f64], rate: f64) -> [f64; MAX_PLANES] {
        let planes = &mut self.planes;
        let mut changes = [0.0; MAX_PLANES];
        let mut enough = 0.0;
        for _ in 0..MAX_STEPS_A_VISIT {
            let (mut to, mut from, mut lowest) = (0, 0, f64::INFINITY);
            for (index, (plane, &height)) in planes.iter().zip(&*heights).enumerate() {
                if height > heights[to] {
                    to = index;
                }
                if plane.share > 0.0 && height < lowest {
                    (from, lowest) = (index, height);
                }
            }
            let slope = heights[to] - lowest;
            if slope <= enough {
                break;
            }
            // The other blocks will move the weights anyway, so the last digits are not worth it.
            enough = f64::max(enough, 0.05 * slope);
            let (high, low) = (&planes[to].products, &planes[from].products);
            let curvature = rate * (high[to] - 2.0 * high[from] + low[from]);
            // Planes with the same features differ only in loss, and all the share should move.
            let unbounded = if curvature > 0.0 { slope / curvature } else { f64::INFINITY };
            let step = unbounded.min(planes[from].share);
            for ((height, high), low) in heights.iter_mut().zip(high).zip(low) {
                *height -= rate * step * (high - low);
            }
            planes[to].share += step;
            planes[from].share -= step;
            changes[to] += step;
            changes[from] -= step;
        }
        changes
    }

    fn push(&mut self, direction: SparseVector, loss: f64, share: f64, scratch: &mut Accumulator) {
        let products = scratch.with_dense(&direction, |dense| {
            let others = self.planes.iter_mut().map(|plane| {
                let product = plane.direction.dot(dense);
                plane.products.push(product);
                product
            });
            others.chain([direction.dot(dense)]).collect()
        });
        self.planes.push(Plane { direction, loss, share, idle_visits: 0, products });
    }

    fn remove(&mut self, index: usize) -> Plane {
        for plane in &mut self.planes {
            plane.products.swap_remove(index);
        }
        self.planes.swap_remove(index)
    }

    fn remove_least_used(&mut self) -> Plane {
        let share = |index: &usize| self.planes[*index].share;
        let least = (1..self.planes.len()).min_by(|a, b| share(a).total_cmp(&share(b)));
        self.remove(least.expect("a full block has planes beside the gold's"))
    }

    /// A mixture of planes lies under the hinge too, and leaves the dual's value as it is.
    fn make_room(&mut self, scratch: &mut Accumulator) {
        let first = self.remove_least_used();
        if first.share > 0.0 {
            let second = self.remove_least_used();
            let share = first.share + second.share;
            let mut loss = 0.0;
            for plane in [first, second] {
                plane.direction.add_to(plane.share / share, scratch);
                loss += plane.loss * plane.share / share;
            }
            self.push(scratch.take(), loss, share, scratch);
        }
    }
}
