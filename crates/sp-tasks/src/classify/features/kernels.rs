//! A dense row against a matrix of weights that has a row for each label.
//!
//! Sums run in a fixed order and without fused multiply-adds, so every machine gets the same bits.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

const LANES: usize = 8;

#[inline(always)]
fn widen<S: Simd>(simd: S, block: &[f32; LANES]) -> f64x8<S> {
    f64x8::from_fn(
        simd,
        #[inline(always)]
        |lane| f64::from(block[lane]),
    )
}

/// `scores[label] = weights[label] · x`.
pub(in crate::classify) fn dot_rows(weights: &[f64], x: &[f32], scores: &mut [f64]) {
    dispatch!(Level::new(), simd => {
        // Four labels share each load of the row, and hide one another's latency.
        let (fours, rest) = scores.as_chunks_mut::<4>();
        let (of_fours, of_rest) = weights.split_at(4 * fours.len() * x.len());
        for (scores, weights) in fours.iter_mut().zip(of_fours.chunks_exact(4 * x.len())) {
            *scores = dots(simd, weights, x);
        }
        match rest.len() {
            3 => rest.copy_from_slice(&dots::<_, 3>(simd, of_rest, x)),
            2 => rest.copy_from_slice(&dots::<_, 2>(simd, of_rest, x)),
            1 => rest.copy_from_slice(&dots::<_, 1>(simd, of_rest, x)),
            _ => {}
        }
    })
}

#[inline(always)]
fn dots<S: Simd, const N: usize>(simd: S, weights: &[f64], x: &[f32]) -> [f64; N] {
    let (blocks, tail) = x.as_chunks::<LANES>();
    let rows: [_; N] = std::array::from_fn(|row| weights[row * x.len()..][..x.len()].as_chunks());
    let mut sums = [f64x8::splat(simd, 0.0); N];
    for (place, block) in blocks.iter().enumerate() {
        let values = widen(simd, block);
        for row in 0..N {
            sums[row] += f64x8::load_array_ref(simd, &rows[row].0[place]) * values;
        }
    }
    let mut scores = [0.0; N];
    for row in 0..N {
        let [a, b, c, d, e, f, g, h] = sums[row].into();
        let rest: f64 = rows[row].1.iter().zip(tail).map(|(w, &x)| w * f64::from(x)).sum();
        scores[row] = ((a + e) + (c + g)) + ((b + f) + (d + h)) + rest;
    }
    scores
}

/// `gradient[label] += Σ amounts[label][row] × rows[row]`. Several rows share each load and store
/// of the gradient.
pub(in crate::classify) fn add_rows<const N: usize>(
    gradient: &mut [f64],
    rows: [&[f32]; N],
    amounts: &[[f64; N]],
) {
    let width = rows[0].len();
    dispatch!(Level::new(), simd => {
        let rows = rows.map(|row| row[..width].as_chunks::<LANES>());
        for (gradient, amounts) in gradient.chunks_exact_mut(width).zip(amounts) {
            let (blocks, tail) = gradient.as_chunks_mut::<LANES>();
            for (place, block) in blocks.iter_mut().enumerate() {
                let mut sum = f64x8::load_array_ref(simd, block);
                for row in 0..N {
                    sum += widen(simd, &rows[row].0[place]) * amounts[row];
                }
                *block = sum.into();
            }
            for (place, sum) in tail.iter_mut().enumerate() {
                (0..N).for_each(|row| *sum += f64::from(rows[row].1[place]) * amounts[row]);
            }
        }
    })
}
