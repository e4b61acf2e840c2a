//! What the benchmarks share. Every problem is generated from a fixed seed.

use std::time::Duration;

use criterion::{Bencher, Criterion};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use sp_oracles::sp_core::{Marginals, Structure};

/// The generator of problems. Its numbers are the same on every machine.
pub type Random = Xoshiro256PlusPlus;

/// A generator in the same state every time.
pub fn seeded() -> Random {
    Random::seed_from_u64(1)
}

/// Runs the benchmarks that `define` adds, about a second each unless the command line says otherwise.
pub fn run(define: impl FnOnce(&mut Criterion)) {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    define(&mut criterion);
    criterion.final_summary();
}

/// Times one call of an oracle with a warm workspace. It takes `problems` in turn, because the
/// processor would learn the branches of a single small one.
pub fn time_oracle<S: Structure>(bencher: &mut Bencher, problems: &[(S, Vec<f64>)]) {
    let (mut workspace, mut y) = Default::default();
    let mut problems = problems.iter().cycle();
    bencher.iter(|| {
        let (structure, scores) = problems.next().expect("there is a problem to time");
        structure.maximize(scores, &mut workspace, &mut y).expect("the problem has an answer")
    });
}

/// As [`time_oracle`], for the marginals.
pub fn time_marginals<S: Marginals>(bencher: &mut Bencher, problems: &[(S, Vec<f64>)]) {
    let (mut workspace, mut expected) = (Default::default(), vec![]);
    let mut problems = problems.iter().cycle();
    bencher.iter(|| {
        let (structure, scores) = problems.next().expect("there is a problem to time");
        expected.resize(scores.len(), 0.0);
        structure.marginals(scores, &mut workspace, &mut expected).expect("the problem has a sum")
    });
}
