use proptest::prelude::*;
use sp_learn::sp_core::Error;
use sp_learn::{Crf, CrfSolver};

use crate::reference::{crf_objective, minimum};
use crate::toy::{self, Candidate, FREE, config};

proptest! {
    #![proptest_config(config())]

    #[test]
    fn lbfgs_reaches_the_optimum_of_a_direct_search(
        examples in toy::examples(),
        lambda in 0.05..1.0,
        l1 in prop_oneof![Just(0.0), 0.01..0.5],
        model in toy::models(),
    ) {
        let objective = |weights: &[f64]| crf_objective(&examples, lambda, l1, weights);
        let fit = Crf::new().lambda(lambda).l1(l1).tolerance(1e-9).fit(&model, &examples).unwrap();
        prop_assert!(fit.summary.converged && fit.summary.exact);
        prop_assert!((fit.summary.objective - objective(&fit.weights)).abs() < 1e-10);
        prop_assert!(fit.summary.objective <= minimum(&model, &objective, &[]) + 1e-8);
    }

    #[test]
    fn sgd_ends_within_its_tolerance(
        examples in toy::examples(), lambda in 0.05..1.0, model in toy::models(),
    ) {
        let objective = |crf: Crf| crf.lambda(lambda).fit(&model, &examples).unwrap().summary.objective;
        let excess = objective(Crf::new().solver(CrfSolver::Sgd).tolerance(0.005))
            - objective(Crf::new().tolerance(1e-9));
        prop_assert!((-1e-8..0.005).contains(&excess), "{excess}");
    }
}

#[test]
fn l1_sets_weights_to_exactly_zero() {
    let zeros = |l1| {
        let fit = Crf::new().lambda(0.0).l1(l1).fit(&FREE, &toy::noisy()).unwrap();
        fit.weights.iter().filter(|&&weight| weight == 0.0).count()
    };
    assert_eq!([0.001, 0.5, 5.0].map(zeros), [0, 2, 3]);
}

#[test]
fn the_scale_of_a_feature_does_not_slow_lbfgs() {
    let plain = Crf::new().lambda(0.0).fit(&FREE, &toy::noisy()).unwrap().summary;
    let mut examples = toy::noisy();
    examples.iter_mut().flat_map(|(x, _)| x).for_each(|y| y.features[1] *= 1000.0);
    let scaled = Crf::new().lambda(1e-9).fit(&FREE, &examples).unwrap().summary;
    assert!((scaled.objective - plain.objective).abs() < 1e-6 && scaled.passes < 40, "{scaled:?}");
}

#[test]
fn bad_options_and_features_are_errors() {
    let sgd = Crf::new().solver(CrfSolver::Sgd);
    for crf in
        [Crf::new().l1(-1.0), Crf::new().lambda(-1.0), sgd.clone().l1(0.1), sgd.clone().lambda(0.0)]
    {
        assert!(matches!(crf.fit(&FREE, &toy::noisy()), Err(Error::Invalid(_))));
    }
    for bad in [f64::NAN, 1e200] {
        let candidate = |feature| Candidate { features: [feature; 3], price: 1.0 };
        let examples = vec![(vec![candidate(0.0), candidate(bad)], 0)];
        for crf in [Crf::new(), sgd.clone()] {
            assert!(matches!(crf.fit(&FREE, &examples), Err(Error::Diverged)), "{bad}");
        }
    }
}
