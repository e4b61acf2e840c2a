//! An example of importance k is k copies of it.

use sp_learn::SsvmSolver::{BatchSubgradient, CuttingPlane, FrankWolfe, OneSlack, Subgradient};
use sp_learn::{Crf, CrfSolver, Job, Learner, Perceptron, Perturbed, Ssvm};

use crate::reference::{crf_objective, ssvm_objective};
use crate::toy::{Candidate, Examples, FREE, Listed, noisy};

const LAMBDA: f64 = 0.05;
const WEIGHTED: Listed = Listed { importance: |gold| copies(gold) as f64, ..FREE };

const fn copies(gold: usize) -> usize {
    if gold == 0 { 9 } else { gold % 2 + 1 }
}

fn repeated(examples: &Examples) -> Examples {
    examples.iter().flat_map(|one| std::iter::repeat_n(one.clone(), copies(one.1))).collect()
}

#[test]
fn every_solver_reaches_the_optimum_of_the_repeated_examples() {
    let (crf, ssvm) = (Crf::new().lambda(LAMBDA), Ssvm::new().lambda(LAMBDA));
    let exact = |solver| ssvm.clone().solver(solver).tolerance(1e-6).into();
    let rough = |solver| ssvm.clone().solver(solver).tolerance(2e-3).into();
    let learners: [(Learner, f64); _] = [
        (crf.clone().tolerance(1e-9).into(), 1e-7),
        (crf.solver(CrfSolver::Sgd).tolerance(2e-3).into(), 4e-3),
        (exact(FrankWolfe), 2e-6),
        (exact(CuttingPlane), 2e-6),
        (exact(OneSlack), 2e-6),
        (rough(Subgradient), 4e-3),
        (rough(BatchSubgradient), 4e-3),
    ];
    let (examples, repeated) = (noisy(), repeated(&noisy()));
    for (learner, error) in learners {
        let objective = |weights: &[f64]| match learner {
            Learner::Crf(_) => crf_objective(&repeated, LAMBDA, 0.0, weights),
            _ => ssvm_objective(&repeated, LAMBDA, weights),
        };
        let fit = |model, examples| learner.run(&Job::new(model, examples)).unwrap();
        let optimum = objective(&fit(&FREE, &repeated).weights);
        assert!(objective(&fit(&FREE, &examples).weights) > optimum + 2.0 * error, "{learner:?}");
        for model in [&WEIGHTED, &Listed { slow: true, ..WEIGHTED }] {
            let fit = learner.run(&Job::new(model, &examples)).unwrap();
            assert!((objective(&fit.weights) - optimum).abs() < error, "{learner:?}");
            assert!((fit.summary.objective - objective(&fit.weights)).abs() < 1e-9, "{learner:?}");
        }
    }
}

#[test]
fn the_weightier_of_two_opposite_examples_wins() {
    let x = Vec::from([1.0, -1.0].map(|sign| Candidate { features: [sign, 0.0, 0.0], price: 1.0 }));
    let examples = vec![(x.clone(), 0), (x, 1)];
    let first = Listed { importance: |gold| [9.0, 1.0][gold], ..FREE };
    let second = Listed { importance: |gold| [1.0, 9.0][gold], ..FREE };
    for learner in [Learner::from(Perceptron::new()), Perturbed::new().into()] {
        let weight = |model| learner.run(&Job::new(model, &examples)).unwrap().weights[0];
        assert!(weight(&first) > 0.0 && weight(&second) < 0.0, "{learner:?}");
    }
}

#[test]
fn an_importance_must_be_positive() {
    let error = Crf::new().fit(&Listed { importance: |_| 0.0, ..FREE }, &noisy()).unwrap_err();
    assert_eq!(error.to_string(), "example 0: its importance must be a positive number, not 0");
}
