use proptest::prelude::*;
use sp_learn::Perceptron;

use crate::toy::{self, Candidate, FREE, SIGNED, argmax, config, score};

proptest! {
    #![proptest_config(config())]

    #[test]
    fn separates_what_can_be_separated(examples in toy::separable(), model in toy::models()) {
        let fit = Perceptron::new().averaged(false).max_passes(1000).fit(&model, &examples).unwrap();
        prop_assert!(fit.summary.converged);
        for (x, gold) in &examples {
            prop_assert_eq!(argmax(x.len(), |y| score(&fit.weights, &x[y])), *gold);
        }
    }

    #[test]
    fn averaged_weights_are_the_mean_of_all_steps(examples in toy::examples()) {
        // With one example a pass is a step, so shorter runs show every step's weights.
        let fit = |perceptron: Perceptron| perceptron.fit(&SIGNED, &examples[..1]).unwrap();
        let averaged = fit(Perceptron::new().max_passes(9));
        let steps = averaged.summary.passes;
        for feature in 0..toy::DIM {
            let last = |step| fit(Perceptron::new().averaged(false).max_passes(step)).weights[feature];
            let mean = (1..=steps).map(last).sum::<f64>() / steps as f64;
            prop_assert!((averaged.weights[feature] - mean).abs() < 1e-12);
        }
    }
}

#[test]
fn one_mistake_moves_the_weights_by_the_step_size() {
    let candidate = |features| Candidate { features, price: 1.0 };
    let examples = [(vec![candidate([1.0, 0.0, 2.0]), candidate([0.0, 3.0, 2.0])], 0)];
    let perceptron = Perceptron::new().step_size(0.5);
    assert_eq!(perceptron.fit(&FREE, &examples).unwrap().weights, [0.5, -1.5, 0.0]);
    assert_eq!(perceptron.fit(&SIGNED, &examples).unwrap().weights, [0.5, 0.0, 0.0]);
}
