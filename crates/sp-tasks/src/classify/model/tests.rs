use proptest::prelude::*;
use sp_core::{Factored, LogLinear, MaxMargin, Model};

use super::*;

fn close(a: f64, b: f64) -> bool {
    (a - b).abs() < 1e-6
}

proptest! {
    #![proptest_config(crate::seeded(60))]

    #[test]
    fn kernels_gradient_and_violations_match_plain_arithmetic(
        labels in 1..8_usize, dense in 1..20_usize, count in 1..7_usize, phase in 0.0..9.0_f64,
    ) {
        let wave = |k: usize| (phase + 1.7 * k as f64).sin();
        let structure = LabelSet::all_pairs(labels).unwrap();
        let shape = Shape { labels, dense, sparse: 3 };
        let features = Parts { structure: &structure, shape, constant: 2.0 };
        let model = Factored::new(features, Mistakes);
        let rows = Vec::from_iter((0..count).map(|row| Encoded {
            dense: (0..dense).map(|k| wave(k * (row + 2)) as f32).collect(),
            sparse: vec![(row as u32 % 3, -0.5)],
        }));
        let set = |bits: usize| Vec::from_iter((0..labels as u32).filter(|l| bits >> l & 1 == 1));
        let gold = |bits| Gold { answer: set(bits), weight: 1.0 };
        let examples = Vec::from_iter(rows.iter().zip((1..).step_by(5).map(gold)));
        let mut values = Vec::from_iter((0..model.dim()).map(wave));
        let (weights, (x, gold)) = (Weights::scaled(&values, 0.5), &examples[0]);
        let workspace = &mut Default::default();

        let mut scores = vec![f64::NAN; structure.num_parts()];
        model.features.scores(weights, x, &mut scores);
        for (part, &score) in scores.iter().enumerate() {
            let mut dot = weights.dot();
            model.features.features(x, part, &mut dot);
            assert!(close(score, dot.value()));
        }

        let violation = |y: &Vec<u32>| structure.score(&scores, y) + model.loss(x, gold, y);
        let mut worst = Vec::new();
        model.most_violated(weights, x, gold, workspace, &mut worst).unwrap();
        assert!((0..1 << labels).all(|bits| violation(&set(bits)) <= violation(&worst) + 1e-9));

        let (mut grouped, mut plain) = (vec![0.0; values.len()], vec![0.0; values.len()]);
        let (weights, all) = (Weights::new(&values), Vec::from_iter(&examples));
        model.likelihood_pass(weights, &all, workspace, &mut vec![0.0; count], &mut grouped).unwrap();
        for (x, gold) in &examples {
            model.negative_log_likelihood(weights, x, gold, workspace).unwrap();
            model.likelihood_gradient(x, workspace, &mut plain);
        }
        for feature in 0..values.len() {
            let mut moved = |step: f64| -> f64 {
                values[feature] += step;
                let weights = Weights::new(&values);
                let each = examples.iter().map(|(x, gold)| model.negative_log_likelihood(weights, x, gold, workspace));
                each.map(|answer| answer.unwrap().0).sum()
            };
            let (above, below, _) = (moved(1e-5), moved(-2e-5), moved(1e-5));
            let slope = (above - below) / 2e-5;
            assert!(close(grouped[feature], slope) && close(plain[feature], slope));
        }
    }
}
