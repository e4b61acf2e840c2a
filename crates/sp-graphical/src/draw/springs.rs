//! An undirected graph whose distances on the page follow those along its edges (Zheng, Pawar and
//! Goodman, 2018).

use std::collections::VecDeque;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::{Layout, Point};

const ROUNDS: i32 = 30;
const GAP: f64 = 16.0;
const MAX_PUSHES: usize = 200;

pub(super) fn lay_out(edges: &[[usize; 2]], sizes: &[Point]) -> Layout {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut pairs = distances(edges, sizes.len());
    let mut centres = Vec::from_iter(sizes.iter().map(|_| [random.random(), random.random()]));
    let longest = pairs.iter().map(|pair| pair.2).fold(1.0, f64::max).powi(2);
    for round in 0..ROUNDS {
        let rate = longest * (0.01 / longest).powf(f64::from(round) / f64::from(ROUNDS - 1));
        pairs.shuffle(&mut random);
        for &(a, b, wanted) in &pairs {
            let apart: Point = [0, 1].map(|axis| centres[a][axis] - centres[b][axis]);
            let length = apart[0].hypot(apart[1]).max(1e-9);
            let share = (rate / (wanted * wanted)).min(1.0) * (length - wanted) / (2.0 * length);
            for axis in 0..2 {
                centres[a][axis] -= share * apart[axis];
                centres[b][axis] += share * apart[axis];
            }
        }
    }
    // A dense graph has many nodes within one edge's length.
    let degree = 2.0 * edges.len() as f64 / sizes.len() as f64;
    let width = sizes.iter().map(|size| size[0]).sum::<f64>() / sizes.len() as f64;
    let scale = (width + 50.0) * (degree / 2.0).clamp(1.0, 8.0);
    centres.iter_mut().flatten().for_each(|value| *value *= scale);
    for _ in 0..MAX_PUSHES {
        if !push_apart(&mut centres, sizes) {
            break;
        }
    }
    Layout { centres, bends: vec![Vec::new(); edges.len()] }
}

/// The edges between each two nodes. Those with no path are put about as far apart as any.
fn distances(edges: &[[usize; 2]], nodes: usize) -> Vec<(usize, usize, f64)> {
    let (mut joined, mut pairs) = (vec![Vec::new(); nodes], Vec::new());
    for &[a, b] in edges {
        joined[a].push(b);
        joined[b].push(a);
    }
    for start in 0..nodes {
        let (mut steps, mut queue) = (vec![None; nodes], VecDeque::from([(start, 0.0)]));
        steps[start] = Some(0.0);
        while let Some((node, distance)) = queue.pop_front() {
            for &next in &joined[node] {
                if steps[next].is_none() {
                    steps[next] = Some(distance + 1.0);
                    queue.push_back((next, distance + 1.0));
                }
            }
        }
        pairs.extend((0..start).map(|other| (other, start, steps[other])));
    }
    let far = pairs.iter().filter_map(|pair| pair.2).fold(1.0, f64::max) / 2.0 + 1.0;
    pairs.into_iter().map(|(a, b, steps)| (a, b, steps.unwrap_or(far))).collect()
}

/// Parts overlapping boxes the shorter way, and says whether there were any.
fn push_apart(centres: &mut [Point], sizes: &[Point]) -> bool {
    let mut pushed = false;
    for (a, b) in (0..sizes.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
        let apart = [0, 1].map(|axis| centres[a][axis] - centres[b][axis]);
        let overlap = [0, 1].map(|i| (sizes[a][i] + sizes[b][i]) / 2.0 + GAP - apart[i].abs());
        let axis = usize::from(overlap[1] < overlap[0]);
        if overlap[axis] > 1.0 {
            centres[a][axis] += (overlap[axis] / 2.0).copysign(apart[axis]);
            centres[b][axis] -= (overlap[axis] / 2.0).copysign(apart[axis]);
            pushed = true;
        }
    }
    pushed
}
