//! Two ways to hold a weight: as itself, which is fast, or as its logarithm, which has any range.

use fearless_simd::{f64x8, prelude::*};

use crate::exp::exp;

/// Plain weights serve while the log of every sum stays below this.
pub(super) const PLAIN_RANGE: f64 = 600.0;
/// The exponential of less than this vanishes beside 1.
const NEGLIGIBLE: f64 = -40.0;

pub(super) trait Arithmetic {
    const ZERO: f64;
    const ONE: f64;

    fn from_log(score: f64) -> f64;
    fn to_log(weight: f64) -> f64;
    fn add(a: f64, b: f64) -> f64;
    fn mul(a: f64, b: f64) -> f64;
    /// `part / whole` as a plain number, which rounding cannot lift above one.
    fn share(part: f64, whole: f64) -> f64;

    fn add_lanes<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S>;
    fn mul_lanes<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S>;
    fn div_lanes<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S>;
    /// As plain numbers, cut off at about 10¹⁰⁰.
    fn plain_lanes<S: Simd>(weights: f64x8<S>) -> f64x8<S>;
}

pub(super) struct Plain;

impl Arithmetic for Plain {
    const ZERO: f64 = 0.0;
    const ONE: f64 = 1.0;

    fn from_log(score: f64) -> f64 {
        score.exp()
    }

    fn to_log(weight: f64) -> f64 {
        weight.ln()
    }

    fn add(a: f64, b: f64) -> f64 {
        a + b
    }

    fn mul(a: f64, b: f64) -> f64 {
        a * b
    }

    fn share(part: f64, whole: f64) -> f64 {
        (part / whole).min(1.0)
    }

    #[inline(always)]
    fn add_lanes<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a + b
    }

    #[inline(always)]
    fn mul_lanes<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a * b
    }

    #[inline(always)]
    fn div_lanes<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a / b
    }

    #[inline(always)]
    fn plain_lanes<S: Simd>(weights: f64x8<S>) -> f64x8<S> {
        weights.min(1e100)
    }
}

pub(super) struct Logarithmic;

impl Arithmetic for Logarithmic {
    const ZERO: f64 = f64::NEG_INFINITY;
    const ONE: f64 = 0.0;

    fn from_log(score: f64) -> f64 {
        score
    }

    fn to_log(weight: f64) -> f64 {
        weight
    }

    fn add(a: f64, b: f64) -> f64 {
        let gap = -(a - b).abs();
        a.max(b) + if gap > NEGLIGIBLE { gap.exp().ln_1p() } else { 0.0 }
    }

    fn mul(a: f64, b: f64) -> f64 {
        a + b
    }

    fn share(part: f64, whole: f64) -> f64 {
        (part - whole).exp().min(1.0)
    }

    #[inline(always)]
    fn add_lanes<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        let (top, gap) = (a.max(b), -(a - b).abs());
        let matters = gap.simd_gt(NEGLIGIBLE);
        if !matters.any_true() {
            return top;
        }
        // ln(1 + t) = 2 artanh(t / (2 + t)), whose argument is at most 1/3.
        let ratio = exp(gap.max(NEGLIGIBLE));
        let argument = ratio / (ratio + 2.0);
        let square = argument * argument;
        let mut series = square * (2.0 / 29.0) + 2.0 / 27.0;
        for term in (0..13).rev() {
            series = series * square + 2.0 / f64::from(2 * term + 1);
        }
        matters.select(top + series * argument, top)
    }

    #[inline(always)]
    fn mul_lanes<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a + b
    }

    #[inline(always)]
    fn div_lanes<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a - b
    }

    #[inline(always)]
    fn plain_lanes<S: Simd>(weights: f64x8<S>) -> f64x8<S> {
        exp(weights.max(-230.0).min(230.0))
    }
}
