//! Matchings of which only some rows are known.

use sp_tasks::custom::{Decoding, Examples, Features, Match, Predictor, UnknownRows, evaluate};
use sp_tasks::sp_core::Silent;
use sp_tasks::sp_learn::{Crf, Learner, Perceptron, Perturbed, Ssvm};
use sp_tasks::{Input, Training};

/// Row `k` belongs to column `size - 1 - k`, as its one feature shows.
fn mirror(size: usize) -> (Match, Vec<(usize, usize)>) {
    let feature = |edge: usize| [f64::from(edge / size + edge % size == size - 1)];
    let problem =
        Match::complete(size, size, Features::dense((0..size * size).map(feature)).unwrap());
    (problem.unwrap(), (0..size).map(|row| (row, size - 1 - row)).collect())
}

#[test]
fn every_learner_finds_all_links_from_a_few() {
    // The larger is summed by Bethe's approximation.
    for size in [7, 20] {
        let (problem, links) = mirror(size);
        let learners: [Learner; _] = [
            Crf::new().into(),
            Ssvm::new().into(),
            Perceptron::new().into(),
            Perturbed::new().into(),
        ];
        for training in learners.map(Training::from).into_iter().chain([Training::new()]) {
            for unknown in [UnknownRows::Unlinked, UnknownRows::Only((2..size).collect())] {
                let known = problem.clone().with_partial_links(links[..2].to_vec(), unknown);
                let examples = Examples::new([known.unwrap()]);
                let predictor = Predictor::builder().fit(&examples, training.clone()).unwrap();
                assert_eq!(predictor.predict(&problem).unwrap(), links);
            }
        }
    }
}

#[test]
fn rows_that_were_merely_left_out_are_refused_until_the_answer_says_so() {
    let (problem, links) = mirror(7);
    let fit = |known: Match| Predictor::builder().fit(&Examples::new([known]), Training::new());
    let error = fit(problem.clone().with_links(links[..2].to_vec()).unwrap()).unwrap_err();
    assert_eq!(
        error.message(),
        "the best model links nothing, as 5 of 7 rows have no link in the answers"
    );
    assert!(error.help().unwrap().contains("unknown_rows"));

    let whole = problem.clone().with_partial_links(links[..2].to_vec(), UnknownRows::Only(vec![]));
    assert_eq!(fit(whole.unwrap()).unwrap().predict(&problem).unwrap(), []);
}

#[test]
fn fixed_links_stay_however_they_score() {
    let (problem, links) = mirror(4);
    let examples = Examples::new([problem.clone().with_links(links).unwrap()]);
    let predictor = Predictor::builder().fit(&examples, Crf::new().lambda(0.01)).unwrap();
    let decode = |known: Match| {
        predictor.decode(&known, Decoding::default().fixed(true).probabilities(true)).unwrap()
    };
    let found = decode(problem.clone().with_links(vec![(0, 0)]).unwrap());
    assert_eq!(found.answer[..3], [(0, 0), (1, 2), (2, 1)]);
    assert!((found.probabilities[0] - 1.0).abs() < 1e-9 && found.probabilities[3] == 0.0);

    let some = problem.with_partial_links(vec![(0, 0)], UnknownRows::Only(vec![1]));
    assert_eq!(decode(some.unwrap()).answer, [(0, 0), (1, 2)]);
}

#[test]
fn unknown_rows_are_not_scored() {
    let predicted = r#"{"links": [[0,0],[1,1],[2,2]]}"#;
    let precision = |unknown: &str| {
        let gold =
            Input::text("gold", &format!(r#"{{"links": [[0,0]], "unknown_rows": {unknown}}}"#));
        evaluate::<Match>(gold, Input::text("predicted", predicted), &Silent).unwrap().precision()
    };
    assert_eq!(["true", "[1]", "false"].map(precision), [1.0, 0.5, 1.0 / 3.0]);
}
