//! What must hold for each learner, whatever the structure.

use sp_core::{LogLinear, Marginals, Model, Structure, Weights};
use sp_learn::SsvmSolver::{BatchSubgradient, CuttingPlane, FrankWolfe, OneSlack, Subgradient};
use sp_learn::{Crf, CrfSolver, Fit, Perceptron, Perturbed, Ssvm};

use crate::planted::Problem;

const LAMBDA: f64 = 0.01;

#[track_caller]
fn recovers<S: Structure + Sync>(problem: &Problem<S>, name: &str, fit: &Fit) {
    let [learned, unlearned] = [&fit.weights, &vec![0.0; fit.weights.len()]]
        .map(|weights| problem.mean_loss(weights, &problem.test));
    assert!(learned < 0.2 * unlearned, "{name}: a loss of {learned}, from {unlearned}");
    assert!(fit.weights[problem.model.nonnegative()].iter().all(|&weight| weight >= 0.0), "{name}");
}

pub fn argmax_learners<S: Structure + Sync>(structure: S) {
    let problem @ Problem { model, train, .. } = &Problem::new(structure);
    recovers(problem, "perceptron", &Perceptron::new().fit(model, train).unwrap());
    recovers(problem, "perturbed", &Perturbed::new().lambda(LAMBDA).fit(model, train).unwrap());
}

pub fn margin_learners<S: Structure + Sync>(structure: S) {
    let problem @ Problem { model, train, .. } = &Problem::new(structure);
    let mut optimum = None;
    for solver in [FrankWolfe, CuttingPlane, OneSlack, Subgradient, BatchSubgradient] {
        let gap = if matches!(solver, Subgradient | BatchSubgradient) { 0.03 } else { 1e-4 };
        let ssvm = Ssvm::new().solver(solver).lambda(LAMBDA).tolerance(gap).max_passes(5000);
        let fit = ssvm.fit(model, train).unwrap();
        recovers(problem, &solver.to_string(), &fit);
        assert!(fit.summary.converged, "{solver}: {:?}", fit.summary);
        let excess = fit.summary.objective - *optimum.get_or_insert(fit.summary.objective);
        // An inexact oracle's objectives are only estimates.
        let gap = if fit.summary.exact { gap } else { 0.05 };
        assert!(excess.abs() <= gap, "{solver} ends {excess} from Frank–Wolfe");
        let mean_slack = fit.slacks.iter().sum::<f64>() / train.len() as f64;
        assert!(problem.mean_loss(&fit.weights, train) <= mean_slack, "{solver}");
    }
}

pub fn likelihood_learners<S: Marginals + Sync>(structure: S) {
    let problem @ Problem { model, train, .. } = &Problem::new(structure);
    let crf = Crf::new().lambda(LAMBDA);
    let lbfgs = crf.fit(model, train).unwrap();
    let sgd = crf.clone().solver(CrfSolver::Sgd).tolerance(0.01).fit(model, train).unwrap();
    recovers(problem, "lbfgs", &lbfgs);
    recovers(problem, "sgd", &sgd);
    recovers(problem, "owl-qn", &crf.l1(0.01).fit(model, train).unwrap());
    let excess = sgd.summary.objective - lbfgs.summary.objective;
    assert!(lbfgs.summary.converged && (-1e-3..0.01).contains(&excess), "{excess}");
}

pub fn gradient_matches_finite_differences<S: Marginals + Sync>(structure: S) {
    let Problem { model, train, .. } = &Problem::new(structure);
    let (weights, mut workspace) = ([0.3, -0.7, 1.1, 0.2, 0.4, 0.1], Default::default());
    for (x, gold) in &train[..3] {
        let mut gradient = vec![0.0; weights.len()];
        model.negative_log_likelihood(Weights::new(&weights), x, gold, &mut workspace).unwrap();
        model.likelihood_gradient(x, &workspace, &mut gradient);
        for (feature, slope) in gradient.into_iter().enumerate() {
            let [low, high] = [-0.01, 0.01].map(|step| {
                let mut moved = weights;
                moved[feature] += step;
                let moved = Weights::new(&moved);
                model.negative_log_likelihood(moved, x, gold, &mut workspace).unwrap().0
            });
            assert!(((high - low) / 0.02 - slope).abs() < 5e-3, "feature {feature}");
        }
    }
}
