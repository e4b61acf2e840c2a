use proptest::prelude::*;
use sp_learn::Ssvm;
use sp_learn::sp_core::{Error, Model, Quality};

use crate::toy::{self, Candidate, Examples, FREE, Listed, SIGNED, argmax, config, score};

fn objective(examples: &Examples, lambda: f64, weights: &[f64]) -> f64 {
    let hinge = |(x, gold): &(Vec<Candidate>, usize)| {
        let violation =
            |y| FREE.loss(x, gold, &y) + score(weights, &x[y]) - score(weights, &x[*gold]);
        (0..x.len()).map(violation).fold(0.0, f64::max)
    };
    let penalty = lambda / 2.0 * weights.iter().map(|weight| weight * weight).sum::<f64>();
    penalty + examples.iter().map(hinge).sum::<f64>() / examples.len() as f64
}

/// The minimum of a convex function, by a golden-section search on each weight in turn, nested.
fn minimum(model: &Listed, f: &impl Fn(&[f64]) -> f64, fixed: &[f64]) -> f64 {
    if fixed.len() == toy::DIM {
        return f(fixed);
    }
    let at = |weight: f64| minimum(model, f, &[fixed, &[weight]].concat());
    let ratio = (5.0_f64.sqrt() - 1.0) / 2.0;
    let mut far = if model.nonnegative.contains(&fixed.len()) { 0.0 } else { -8.0 };
    let mut near = 8.0;
    let mut inner = far + ratio * (near - far);
    let mut best = at(inner);
    for _ in 0..22 {
        let probe = near + ratio * (far - near);
        let value = at(probe);
        if value < best {
            (near, inner, best) = (inner, probe, value);
        } else {
            (far, near) = (near, probe);
        }
    }
    best
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn reaches_the_optimum_of_a_direct_search(
        examples in toy::examples(), lambda in 0.1..2.0, signed: bool,
    ) {
        let model = if signed { SIGNED } else { FREE };
        let fit = Ssvm::new().lambda(lambda).tolerance(1e-7).fit(&model, &examples).unwrap();
        let (summary, bound) = (&fit.summary, fit.summary.lower_bound.unwrap());
        prop_assert!(summary.converged && summary.exact);
        prop_assert!((summary.objective - objective(&examples, lambda, &fit.weights)).abs() < 1e-10);
        prop_assert!((-1e-10..=1e-7).contains(&(summary.objective - bound)));
        prop_assert!(fit.weights[model.nonnegative()].iter().all(|&weight| weight >= 0.0));

        let searched = minimum(&model, &|weights| objective(&examples, lambda, weights), &[]);
        prop_assert!(bound <= searched + 1e-10 && searched <= summary.objective + 2e-3);
    }

    #[test]
    fn each_slack_bounds_its_loss(examples in toy::examples(), passes in 0..4_usize) {
        let fit = Ssvm::new().max_passes(passes).fit(&FREE, &examples).unwrap();
        for ((x, gold), slack) in examples.iter().zip(&fit.slacks) {
            let predicted = argmax(x.len(), |y| score(&fit.weights, &x[y]));
            prop_assert!(FREE.loss(x, gold, &predicted) <= slack + 1e-12);
        }
    }

    #[test]
    fn a_heuristic_oracle_is_never_reported_as_exact(examples in toy::examples()) {
        let model = Listed { quality: Quality::Heuristic, ..FREE };
        prop_assert!(!Ssvm::new().fit(&model, &examples).unwrap().summary.exact);
    }
}

#[test]
fn bad_options_and_features_are_errors() {
    let candidate = |feature| Candidate { features: [feature; 3], price: 1.0 };
    let examples = vec![(vec![candidate(0.0), candidate(1.0)], 0)];
    for ssvm in [Ssvm::new().lambda(0.0), Ssvm::new().lambda(f64::NAN), Ssvm::new().tolerance(-1.0)]
    {
        assert!(matches!(ssvm.fit(&FREE, &examples), Err(Error::Invalid(_))));
    }
    assert!(matches!(Ssvm::new().fit(&FREE, &[]), Err(Error::Invalid(_))));

    for bad in [f64::NAN, 1e200] {
        let examples = vec![(vec![candidate(0.0), candidate(bad)], 0)];
        let result = Ssvm::new().tolerance(1e-3).fit(&FREE, &examples);
        assert!(matches!(result, Err(Error::Diverged)), "{bad}");
    }
}
