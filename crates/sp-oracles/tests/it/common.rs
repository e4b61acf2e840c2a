use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub const FORBIDDEN: f64 = f64::NEG_INFINITY;

pub fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Exact ties, ties up to rounding, distinct values and forbidden parts.
pub fn score() -> impl Strategy<Value = f64> + Clone {
    prop_oneof![
        3 => (-2..4).prop_map(f64::from),
        2 => (-9..20).prop_map(|tenths| f64::from(tenths) * 0.1),
        3 => -3.0..5.0,
        1 => Just(FORBIDDEN),
    ]
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-9 * expected.abs().max(1.0), "{found} ≠ {expected}");
}
