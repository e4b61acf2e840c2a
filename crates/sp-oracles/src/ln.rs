//! The natural logarithm of eight numbers at once, to an error below 10⁻¹⁵ (relative, beyond ±1).
//!
//! `ln(2ⁿ m) = n ln 2 + 2 atanh((m − 1) / (m + 1))`, for m within a factor √2 of 1.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use fearless_simd::{f64x8, prelude::*};

const TWO_TO_52: f64 = (1_u64 << 52) as f64;

/// For positive normal numbers. Zero gives a finite result.
#[inline(always)]
pub(crate) fn ln<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let shifted = x.to_bits() + (1_f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let n = f64x8::from_bits((shifted >> 52) | TWO_TO_52.to_bits()) - (TWO_TO_52 + 1023.0);
    let m = f64x8::from_bits((shifted & ((1_u64 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    let z = (m - 1.0) / (m + 1.0);
    let square = z * z;
    let fourth = square * square;
    let mut even = fourth * (2.0 / 17.0) + 2.0 / 13.0;
    let mut odd = fourth * (2.0 / 19.0) + 2.0 / 15.0;
    for power in [9.0, 5.0, 1.0] {
        even = even * fourth + 2.0 / power;
        odd = odd * fourth + 2.0 / (power + 2.0);
    }
    n * LN_2 + z * (even + odd * square)
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn matches_the_standard_library() {
        for x in (-7000..7000).map(|step| (f64::from(step) * 0.099_97).exp()) {
            let found = dispatch!(Level::new(), simd => ln(f64x8::splat(simd, x))[0]);
            assert!((found - x.ln()).abs() < 1e-15 * x.ln().abs().max(1.0), "ln({x}) = {found}");
        }
    }
}
