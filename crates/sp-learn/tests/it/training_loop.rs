//! What the loop does for every learner.

use std::sync::Mutex;
use std::sync::atomic::{AtomicIsize, Ordering};

use sp_learn::SsvmSolver::{BatchSubgradient, CuttingPlane, OneSlack, Subgradient};
use sp_learn::sp_core::{Error, Progress};
use sp_learn::{Checkpoint, Crf, CrfSolver, Job, Learner, Perceptron, Perturbed, Ssvm};

use crate::toy::{self, Examples, FREE, Listed, SIGNED};

/// Each learner, and how far apart two of its runs may end.
fn learners() -> Vec<(Learner, f64)> {
    let (ssvm, crf) = (Ssvm::new().lambda(0.1), Crf::new().lambda(0.1));
    vec![
        (ssvm.clone().tolerance(1e-6).into(), 1e-6),
        (ssvm.clone().solver(CuttingPlane).tolerance(1e-6).into(), 1e-6),
        (ssvm.clone().solver(OneSlack).tolerance(1e-6).into(), 1e-6),
        (ssvm.clone().solver(Subgradient).tolerance(1e-2).into(), 1e-2),
        (ssvm.solver(BatchSubgradient).tolerance(1e-2).into(), 1e-2),
        (crf.clone().tolerance(1e-8).into(), 1e-7),
        (crf.clone().l1(0.05).tolerance(1e-8).into(), 1e-7),
        (crf.solver(CrfSolver::Sgd).tolerance(1e-3).into(), 1e-3),
        (Perturbed::new().lambda(0.1).tolerance(1e-2).into(), 3e-2),
        (Perceptron::new().max_passes(200).into(), 0.1),
    ]
}

/// Stops the training at its n-th question.
struct StopAfter(AtomicIsize);

impl Progress for StopAfter {
    fn should_stop(&self) -> bool {
        self.0.fetch_sub(1, Ordering::Relaxed) <= 0
    }
}

fn interrupted(
    learner: &Learner,
    model: &Listed,
    examples: &Examples,
    questions: isize,
) -> Option<Checkpoint> {
    let (stop, saved) = (StopAfter(questions.into()), Mutex::new(None));
    let save = |checkpoint: &Checkpoint| {
        *saved.lock().unwrap() = Some(checkpoint.clone());
        Ok(())
    };
    let result = learner.run(&Job::new(model, examples).progress(&stop).checkpoint_on_stop(&save));
    let saved = saved.into_inner().unwrap();
    assert_eq!(matches!(result, Err(Error::Interrupted)), saved.is_some(), "{learner:?}");
    saved
}

#[test]
fn an_interrupted_run_resumes_to_the_same_optimum() {
    let examples = toy::noisy();
    for (learner, spread) in learners() {
        for model in [FREE, Listed { slow: true, ..SIGNED }] {
            let whole = learner.run(&Job::new(&model, &examples)).unwrap().summary;
            let checkpoints =
                [0, 45, 87, 170, 330].map(|n| interrupted(&learner, &model, &examples, n));
            assert!(checkpoints[0].is_some());
            for checkpoint in checkpoints.iter().flatten() {
                let fit = learner.run(&Job::new(&model, &examples).resume(checkpoint)).unwrap();
                assert!((fit.summary.objective - whole.objective).abs() <= spread, "{learner:?}");
                assert_eq!(fit.summary.converged, whole.converged, "{learner:?}");
            }
        }
    }
}

#[test]
fn a_resumed_run_starts_where_the_other_stopped() {
    let examples = toy::noisy();
    let (ssvm, crf) = (Ssvm::new().max_passes(2), Crf::new().max_passes(2));
    let subgradient = ssvm.clone().solver(Subgradient);
    for learner in [
        Learner::from(ssvm),
        subgradient.into(),
        crf.into(),
        Perceptron::new().max_passes(2).into(),
    ] {
        let saved = Mutex::new(Vec::new());
        let save = |checkpoint: &Checkpoint| {
            saved.lock().unwrap().push(checkpoint.clone());
            Ok(())
        };
        let first = learner.run(&Job::new(&FREE, &examples).checkpoints(&save)).unwrap();
        let last = saved.lock().unwrap().pop().unwrap();
        let again = learner.run(&Job::new(&FREE, &examples).resume(&last)).unwrap();
        assert!(again.summary.history.is_empty() && again.summary.passes == 2);
        assert!(first.weights.iter().zip(again.weights).all(|(a, b)| (a - b).abs() < 1e-12));
    }
}

#[test]
fn a_checkpoint_of_another_run_or_a_damaged_one_is_refused() {
    let (examples, learner) =
        (toy::noisy(), Learner::from(Ssvm::new().lambda(0.1).tolerance(1e-9)));
    let checkpoint = interrupted(&learner, &FREE, &examples, 100).unwrap();
    let refuses = |learner: &Learner, examples: &Examples, checkpoint: &Checkpoint| {
        matches!(
            learner.run(&Job::new(&FREE, examples).resume(checkpoint)),
            Err(Error::Checkpoint(_))
        )
    };
    assert!(!refuses(&learner, &examples, &checkpoint));
    let mut rounded = checkpoint.clone();
    rounded.arrays.get_mut("fingerprint").unwrap()[2] *= 1.0 + f64::from(f32::EPSILON);
    assert!(!refuses(&learner, &examples, &rounded));
    assert!(refuses(&learner.with_lambda(0.2), &examples, &checkpoint));
    assert!(refuses(&Crf::new().lambda(0.1).into(), &examples, &checkpoint));
    let (mut relabelled, mut repriced) = (examples.clone(), examples.clone());
    relabelled[39].1 = (relabelled[39].1 + 1) % 5;
    repriced[0].0.iter_mut().for_each(|candidate| candidate.price = 2.0);
    assert!(
        refuses(&learner, &relabelled, &checkpoint) && refuses(&learner, &repriced, &checkpoint)
    );
    for name in checkpoint.arrays.keys() {
        let mut damaged = checkpoint.clone();
        damaged.arrays.get_mut(name).unwrap().pop();
        assert!(refuses(&learner, &examples, &damaged), "{name}");
    }
}

#[test]
fn no_number_in_a_checkpoint_makes_a_learner_panic_or_break_a_sign_constraint() {
    let examples = toy::noisy()[..4].to_vec();
    let hard = (Ssvm::new().hard_margin().into(), 0.0);
    for learner in learners().into_iter().chain([hard]).map(|(learner, _)| learner.rough()) {
        let checkpoint = interrupted(&learner, &SIGNED, &examples, 6).unwrap();
        for (name, values) in &checkpoint.arrays {
            for (place, bad) in (0..values.len().min(4)).flat_map(|at| [(at, -1.0), (at, 1e300)]) {
                let mut damaged = checkpoint.clone();
                damaged.arrays.get_mut(name).unwrap()[place] = bad;
                let stop = StopAfter(40.into());
                let job = Job::new(&SIGNED, &examples).resume(&damaged).progress(&stop);
                // The model itself asserts the signs of the weights that it is asked about.
                let is_signed =
                    learner.run(&job).map_or(true, |fit| fit.weights[1].min(fit.weights[2]) >= 0.0);
                assert!(is_signed, "{learner:?}: {name}");
            }
        }
    }
}

#[test]
fn a_checkpoint_of_a_later_release_is_refused_as_such() {
    let (examples, learner) = (toy::noisy(), Learner::from(Crf::new()));
    let mut checkpoint = interrupted(&learner, &FREE, &examples, 3).unwrap();
    assert_eq!(checkpoint.arrays.insert("version".into(), vec![2.0]), Some(vec![1.0]));
    let error = learner.run(&Job::new(&FREE, &examples).resume(&checkpoint)).unwrap_err();
    assert!(error.to_string().contains("it has version 2"), "{error}");
}

#[test]
fn options_that_mean_nothing_are_errors() {
    let (examples, perceptron) = (toy::noisy(), Perceptron::new());
    let (job, held_out) = (|| Job::new(&FREE, &examples), |_: &[f64]| Ok(0.0));
    for result in [
        perceptron.run(&job().warm_start(&[f64::NAN, 0.0, 0.0])),
        perceptron.run(&job().held_out(&held_out).patience(0)),
        perceptron.start(&job()).unwrap().train_at(0.1),
        Ssvm::new().hard_margin().lambda(0.1).run(&job()),
    ] {
        assert!(matches!(result, Err(Error::Invalid(_))), "{result:?}");
    }
}

#[test]
fn a_held_out_error_of_nan_is_never_the_best() {
    let (examples, errors) = (toy::noisy(), Mutex::new(vec![0.4, 0.3, 0.2, f64::NAN]));
    let held_out = |_: &[f64]| Ok(errors.lock().unwrap().pop().unwrap());
    let job = Job::new(&FREE, &examples).held_out(&held_out).patience(2);
    let second = Perceptron::new().max_passes(2).fit(&FREE, &examples).unwrap();
    assert_eq!(Perceptron::new().run(&job).unwrap().weights, second.weights);
}

#[test]
fn a_warm_started_path_meets_cold_starts() {
    let examples = toy::noisy();
    let job = Job::new(&SIGNED, &examples);
    for (learner, spread) in learners().into_iter().filter(|(learner, _)| learner.has_lambda()) {
        let mut run = learner.start(&job).unwrap();
        for lambda in [1.0, 0.1, 0.5] {
            let warm = run.train_at(lambda).unwrap().summary;
            let cold = learner.with_lambda(lambda).run(&job).unwrap().summary;
            assert!((warm.objective - cold.objective).abs() <= spread, "{learner:?} at {lambda}");
        }
    }
}

#[test]
fn early_stopping_returns_the_weights_of_the_best_pass() {
    let (examples, errors) = (toy::noisy(), Mutex::new(vec![0.0, 0.4, 0.3, 0.2, 0.5]));
    let held_out = |_: &[f64]| Ok(errors.lock().unwrap().pop().unwrap());
    let fit =
        Perceptron::new().run(&Job::new(&FREE, &examples).held_out(&held_out).patience(2)).unwrap();
    let seen = Vec::from_iter(fit.summary.history.iter().map(|step| step.held_out.unwrap()));
    assert_eq!(seen, [0.5, 0.2, 0.3, 0.4]);
    assert_eq!(fit.weights, Perceptron::new().max_passes(2).fit(&FREE, &examples).unwrap().weights);
}

#[test]
fn a_trace_has_every_objective_and_changes_no_weight() {
    let (examples, ssvm) = (toy::noisy(), Ssvm::new().lambda(0.1));
    let traced = ssvm.run(&Job::new(&FREE, &examples).trace()).unwrap();
    let bounded =
        |step: &sp_learn::Step| step.objective.unwrap() >= step.lower_bound.unwrap() - 1e-12;
    assert!(traced.summary.history.len() > 1 && traced.summary.history.iter().all(bounded));
    assert_eq!(traced.weights, ssvm.fit(&FREE, &examples).unwrap().weights);
}

#[test]
fn any_number_of_threads_gives_the_same_weights() {
    let examples = toy::noisy();
    let pools = [1, 2, 5].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads));
    let pools = pools.map(|pool| pool.build().unwrap());
    for model in [FREE, Listed { slow: true, ..FREE }] {
        for (learner, _) in learners() {
            let fit = || learner.run(&Job::new(&model, &examples)).unwrap().weights;
            let [one, two, five] = pools.each_ref().map(|pool| pool.install(fit));
            assert!(one == two && one == five, "{learner:?}");
        }
    }
}

#[test]
fn a_warm_start_begins_at_the_given_weights() {
    let (examples, start) = (toy::noisy(), [-1.0, 0.5, 2.0]);
    let job = Job::new(&SIGNED, &examples).warm_start(&start);
    let (crf, ssvm) = (Crf::new().max_passes(0), Ssvm::new().max_passes(0));
    let subgradient = ssvm.clone().solver(Subgradient);
    for learner in
        [Learner::from(crf.clone()), subgradient.into(), Perceptron::new().max_passes(0).into()]
    {
        assert_eq!(learner.run(&job).unwrap().weights, start);
    }
    assert!(matches!(ssvm.run(&job), Err(Error::Invalid(_))));
    assert!(matches!(crf.run(&job.warm_start(&[1.0, -1.0, 1.0])), Err(Error::Invalid(_))));
}
