use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sp_oracles::sp_core::{Error, Result};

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
    assert!(
        (found - expected).abs() <= 1e-9 * found.abs().min(expected.abs()).max(1.0),
        "{found} ≠ {expected}"
    );
}

/// A shape with each side below `limit`, and its scores. Some are mostly forbidden.
pub fn matrix(limit: usize) -> impl Strategy<Value = (usize, usize, Vec<f64>)> {
    let shape = prop_oneof![(0..limit, 0..limit), (0..limit).prop_map(|side| (side, side))];
    (shape, prop_oneof![Just(0.999), 0.1..0.9]).prop_flat_map(|((rows, columns), allowed)| {
        let entry = prop::option::weighted(allowed, score()).prop_map(|s| s.unwrap_or(FORBIDDEN));
        (Just(rows), Just(columns), prop::collection::vec(entry, rows * columns))
    })
}

/// Requires `found` to be the score `expected`, or infeasible where that is −∞.
#[track_caller]
pub fn assert_optimum(found: Result<f64>, expected: f64) {
    match found {
        Err(Error::Infeasible) => assert_eq!(expected, FORBIDDEN),
        found => assert_close(found.unwrap(), expected),
    }
}
