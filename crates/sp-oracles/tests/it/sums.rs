//! Sums over matchings: exact against brute force, and Bethe against exact and its own gradient.

use proptest::collection::vec;
use proptest::prelude::*;
use sp_oracles::matching::{FertileMatching, Matching, Summation};
use sp_oracles::sp_core::{Error, Marginals, Mark, Quality, Structure};

use crate::common::{FORBIDDEN, assert_close, config, matrix};
use crate::fertile::problem;
use crate::reference::{
    assert_gradient, assert_sums, fertile_outputs, marginals, matchings, noise,
};

fn marks() -> impl Strategy<Value = Vec<Mark>> {
    vec(prop_oneof![12 => Just(Mark::Free), 1 => Just(Mark::Required), 2 => Just(Mark::Wrong)], 200)
}

fn scale() -> impl Strategy<Value = f64> {
    prop_oneof![Just(1.0), Just(25.0), Just(1000.0)]
}

/// `words` rows and columns, with `per_row` edges a row, and edge scores within ±`size`.
fn sentence(words: u32, per_row: u32, fertility: usize, size: f64) -> (FertileMatching, Vec<f64>) {
    let row_edges = |row| (0..per_row).map(move |step| (row, (row + step * step) % words));
    let edges = Vec::from_iter((0..words).flat_map(row_edges));
    let mut scores = noise(edges.len(), size);
    scores
        .extend((0..2 * words).flat_map(|_| (1..fertility).map(|slot| -0.2 * size * slot as f64)));
    (FertileMatching::new(words as usize, words as usize, edges, fertility).unwrap(), scores)
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn exact_dense_sums_agree_with_brute_force(
        (rows, columns, scores) in matrix(6), marks in marks(), scale in scale(),
    ) {
        let scores = Vec::from_iter(scores.iter().map(|score| score * scale));
        let mut workspace = Default::default();
        for matching in [Matching::new(rows, columns), Matching::perfect(rows, columns)] {
            let matching = matching.unwrap();
            for marks in [None, Some(&marks[..scores.len()])] {
                assert_sums(&matching, &matchings(&matching), &scores, marks, &mut workspace, 1e-9);
            }
        }
    }

    #[test]
    fn exact_fertile_sums_agree_with_brute_force(
        (matching, scores) in problem(5, 10), marks in marks(), scale in scale(),
    ) {
        let scores = Vec::from_iter(scores.iter().map(|score| score * scale));
        let matching = matching.with_summation(Summation::Exact);
        let (outputs, mut workspace) = (fertile_outputs(&matching), Default::default());
        for marks in [None, Some(&marks[..scores.len()])] {
            assert_sums(&matching, &outputs, &scores, marks, &mut workspace, 1e-9);
        }
    }

    #[test]
    fn bethe_is_exact_on_a_tree(
        parents in vec(any::<prop::sample::Index>(), 1..9),
        fertility in 1..7_usize, marks in marks(), scale in scale(),
    ) {
        // Node n is row n or column n: whichever its parent is not.
        let (mut is_row, mut edges) = (vec![true], vec![]);
        for (node, parent) in (1..).zip(parents) {
            let parent = parent.index(node as usize);
            edges.push(if is_row[parent] { (parent as u32, node) } else { (node, parent as u32) });
            is_row.push(!is_row[parent]);
        }
        let mut scores = noise(edges.len(), 3.0 * scale);
        scores.extend((0..18).flat_map(|_| (1..fertility).map(|slot| -0.3 * scale * slot as f64)));
        let tree = FertileMatching::new(9, 9, edges, fertility).unwrap();
        let (tree, mut workspace) = (tree.with_summation(Summation::Bethe), Default::default());
        let mut marks = marks[..scores.len()].to_vec();
        marks.iter_mut().skip(tree.edges().len() + 2 * fertility).for_each(|mark| *mark = Mark::Free);
        for marks in [None, Some(&marks[..])] {
            assert_sums(&tree, &fertile_outputs(&tree), &scores, marks, &mut workspace, 1e-6);
        }
    }

    /// Gurvits (2011): Bethe's permanent is below the true one, by a factor of at most 2ⁿ.
    #[test]
    fn bethe_lies_between_the_best_term_and_the_exact_sum(
        (rows, columns, scores) in matrix(8), scale in scale(),
    ) {
        let scores = Vec::from_iter(scores.iter().map(|score| score * scale));
        for exact in [Matching::new(rows, columns), Matching::perfect(rows, columns)] {
            let exact = exact.unwrap();
            let bethe = marginals(&exact.clone().with_summation(Summation::Bethe), &scores);
            let Ok((log_z, _)) = marginals(&exact, &scores) else {
                assert!(matches!(bethe, Err(Error::Infeasible)));
                continue;
            };
            let best = exact.score(&scores, &exact.best(&scores).unwrap());
            let least = best.max(log_z - 2_f64.ln() * rows.max(columns) as f64);
            let found = bethe.unwrap().0;
            assert!((least - 1e-4..log_z + 1e-4).contains(&found), "{least} ≤ {found} ≤ {log_z}");
        }
    }

    #[test]
    fn marks_never_raise_the_sum((matching, scores) in problem(12, 60), marks in marks()) {
        let (log_z, mut expected) = marginals(&matching, &scores).unwrap();
        let mut marks = marks[..matching.edges().len()].to_vec();
        marks.resize(scores.len(), Mark::Free);
        match matching.marginals_given(&marks, &mut scores.clone(), &mut Default::default(), &mut expected) {
            Ok((given, _)) => assert!(given <= log_z + 1e-9),
            Err(error) => assert!(matches!(error, Error::Infeasible)),
        }
    }
}

#[test]
fn bethe_is_close_to_exact() {
    for (words, fertility) in [(12, 1), (7, 2), (6, 3)] {
        let (matching, scores) = sentence(words, 5, fertility, 2.0);
        let [exact, bethe] = [Summation::Exact, Summation::Bethe]
            .map(|way| marginals(&matching.clone().with_summation(way), &scores).unwrap());
        assert!(exact.0 != bethe.0 && (bethe.0 / exact.0 - 1.0).abs() < 0.03);
        assert!(exact.1.iter().zip(&bethe.1).all(|(exact, bethe)| (exact - bethe).abs() < 0.08));
    }
}

#[test]
fn bethes_marginals_are_the_gradient_of_its_sum() {
    for fertility in 1..=4 {
        for size in [2.0, 8.0, 30.0, 1000.0] {
            let (matching, scores) = sentence(13, 5, fertility, size);
            assert_gradient(&matching, &scores);
        }
    }
    for (rows, columns) in [(9, 9), (9, 11), (11, 9)] {
        assert_gradient(&Matching::perfect(rows, columns).unwrap(), &noise(rows * columns, 2.0));
    }
}

#[test]
fn marks_that_leave_a_small_cycle_keep_the_approximation() {
    let matching = Matching::new(9, 9).unwrap();
    let in_corner = |part: usize| part / 9 < 2 && part % 9 < 2;
    let mut scores = Vec::from_iter((0..81).map(|part| if in_corner(part) { 3.0 } else { -60.0 }));
    let marks =
        Vec::from_iter((0..81).map(|part| if in_corner(part) { Mark::Free } else { Mark::Wrong }));
    let (log_z, mut expected) = marginals(&matching, &scores).unwrap();
    let given =
        matching.marginals_given(&marks, &mut scores, &mut Default::default(), &mut expected);
    assert_close(given.unwrap().0, log_z);
}

#[test]
fn the_pattern_chooses_the_method() {
    let quality = |matching: Matching, scores: &[f64]| {
        let mut expected = vec![0.0; scores.len()];
        matching.marginals(scores, &mut Default::default(), &mut expected).map(|answer| answer.1)
    };
    let square = Matching::new(40, 40).unwrap();
    let blocks = |apart| {
        Vec::from_iter((0..1600).map(|part| if part / 200 == part % 40 / 5 { 1.0 } else { apart }))
    };
    assert_eq!(quality(square.clone(), &blocks(FORBIDDEN)).unwrap(), Quality::Exact);
    assert_eq!(quality(square.clone(), &blocks(-1e9)).unwrap(), Quality::Heuristic);
    assert_eq!(quality(Matching::new(200, 8).unwrap(), &blocks(0.0)).unwrap(), Quality::Exact);
    let too_large = quality(square.with_summation(Summation::Exact), &blocks(0.0));
    assert!(matches!(too_large, Err(Error::Invalid(_))));
}

#[test]
fn a_document_with_huge_scores_sums_to_about_its_best_matching() {
    for fertility in [1, 3] {
        let (matching, scores) = sentence(2000, 6, fertility, 1000.0);
        let best = matching.score(&scores, &matching.best(&scores).unwrap());
        let (log_z, expected) = marginals(&matching, &scores).unwrap();
        assert!(expected.iter().all(|amount| (0.0..=1.0).contains(amount)));
        let mean: f64 = expected.iter().zip(&scores).map(|(amount, score)| amount * score).sum();
        assert!((best - 1e-3..best + 50.0).contains(&log_z), "{log_z} for {best}");
        assert!((best - 50.0..best + 1e-2).contains(&mean), "{mean} for {best}");
    }
}
