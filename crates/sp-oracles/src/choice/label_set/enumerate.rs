//! Scores all 2^K sets of labels in O(2^K) additions, by doubling: the sets that hold label j are
//! the sets of lower labels, each plus what j adds to it. Marginals halve the table again.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::LabelSet;
use crate::blocks::{LANES, load};
use crate::exp::exp;

/// A set that scores so far below the best has no weight beside it.
const NEGLIGIBLE: f64 = -100.0;

/// The parts of the pairs of `label` with each lower label.
pub(super) fn pairs_below(labels: usize, label: usize) -> Range<usize> {
    let first = labels + label * label.saturating_sub(1) / 2;
    first..first + label
}

pub(super) fn maximize(sets: &LabelSet, scores: &[f64], table: &mut Vec<f64>, y: &mut Vec<u32>) {
    let (labels, top) = (sets.labels, score_sets(sets, scores, table));
    let best = table.iter().position(|&score| score == top).unwrap_or(0);
    y.extend((0..labels as u32).filter(|label| best >> label & 1 == 1));
}

pub(super) fn marginals(
    sets: &LabelSet,
    scores: &[f64],
    table: &mut Vec<f64>,
    expected: &mut [f64],
) -> f64 {
    let (labels, top) = (sets.labels, score_sets(sets, scores, table));
    table.resize(table.len().max(LANES), 0.0);
    dispatch!(Level::new(), simd => {
        let (floor, zero) = (f64x8::splat(simd, NEGLIGIBLE), f64x8::splat(simd, 0.0));
        for block in table.as_chunks_mut().0 {
            let gaps = load(simd, block) - top;
            *block = gaps.simd_gt(floor).select(exp(gaps.max(floor).min(zero)), zero).into();
        }
        for label in (0..labels).rev() {
            let (without, with) = table[..2 << label].split_at_mut(1 << label);
            add(without, with);
            for (lower, part) in pairs_below(labels, label).enumerate().rev() {
                let (without, both) = with[..2 << lower].split_at_mut(1 << lower);
                add(without, both);
                expected[part] = sum_in_place(both);
            }
            expected[label] = with[0];
        }
    });
    let total = table[0];
    expected.iter_mut().for_each(|mass| *mass /= total);
    top + total.ln()
}

/// Fills `table[set]`, where bit j of `set` is label j, and returns the highest score.
fn score_sets(sets: &LabelSet, scores: &[f64], table: &mut Vec<f64>) -> f64 {
    let labels = sets.labels;
    table.resize(1 << labels, 0.0);
    table[0] = 0.0;
    dispatch!(Level::new(), _simd => {
        for label in 0..labels {
            let (without, with) = table[..2 << label].split_at_mut(1 << label);
            with[0] = scores[label];
            for (lower, &pair) in scores[pairs_below(labels, label)].iter().enumerate() {
                let (known, next) = with[..2 << lower].split_at_mut(1 << lower);
                next.iter_mut().zip(&*known).for_each(|(next, known)| *next = known + pair);
            }
            add(with, without);
        }
        if !sets.may_be_empty {
            table[0] = f64::NEG_INFINITY;
        }
        table.iter().copied().fold(f64::NEG_INFINITY, f64::max)
    })
}

#[inline(always)]
fn add(sums: &mut [f64], values: &[f64]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}

/// Sums by halving, which vectorises and keeps one order. The length is a power of two.
#[inline(always)]
fn sum_in_place(mut values: &mut [f64]) -> f64 {
    while values.len() > 1 {
        let (low, high) = values.split_at_mut(values.len() / 2);
        add(low, high);
        values = low;
    }
    values[0]
}
