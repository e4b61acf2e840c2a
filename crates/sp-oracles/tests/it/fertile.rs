use proptest::collection::vec;
use proptest::prelude::*;
use sp_oracles::matching::FertileMatching;
use sp_oracles::sp_core::{Error, Structure};

use crate::common::{FORBIDDEN, assert_close, config, score};

fn problem() -> impl Strategy<Value = (FertileMatching, Vec<f64>)> {
    (1..5_usize, 1..5_usize, 1..5_usize).prop_flat_map(|(rows, columns, fertility)| {
        let edges = vec(((0..rows as u32, 0..columns as u32), score()), 0..11);
        let rises = vec(vec(score(), fertility - 1), rows + columns);
        (edges, rises).prop_map(move |(edges, rises)| {
            let (edges, mut scores): (Vec<_>, Vec<_>) = edges.into_iter().unzip();
            for word in rises {
                scores.extend(word.iter().scan(0.0, |slot, rise| {
                    *slot -= rise.abs() / 2.0;
                    Some(*slot)
                }));
            }
            (FertileMatching::new(rows, columns, edges, fertility).unwrap(), scores)
        })
    })
}

/// The score of `chosen` by the documented layout of parts, or −∞ if a word has too many links.
fn value(matching: &FertileMatching, scores: &[f64], chosen: &[u32]) -> f64 {
    let mut links = vec![0_usize; matching.rows() + matching.columns()];
    let mut sum = 0.0;
    for &edge in chosen {
        let (row, column) = matching.edges()[edge as usize];
        links[row as usize] += 1;
        links[matching.rows() + column as usize] += 1;
        sum += scores[edge as usize];
    }
    for (word, &count) in links.iter().enumerate() {
        if count > matching.max_fertility() {
            return FORBIDDEN;
        }
        let first = matching.edges().len() + word * (matching.max_fertility() - 1);
        sum += scores[first..first + count.saturating_sub(1)].iter().sum::<f64>();
    }
    sum
}

proptest! {
    #![proptest_config(config(1000))]

    #[test]
    fn agrees_with_brute_force_in_a_used_workspace(problems in vec(problem(), 2)) {
        let (mut workspace, mut y) = Default::default();
        for (matching, scores) in problems {
            let edges = matching.edges().len() as u32;
            let best = (0..1_u32 << edges)
                .map(|set| (0..edges).filter(|edge| set >> edge & 1 == 1).collect::<Vec<_>>())
                .map(|chosen| value(&matching, &scores, &chosen))
                .fold(FORBIDDEN, f64::max);
            matching.maximize(&scores, &mut workspace, &mut y).unwrap();
            assert!(y.is_sorted_by(|a, b| a < b));
            assert_close(value(&matching, &scores, &y), best);
            assert_close(matching.score(&scores, &y), best);
            assert_eq!(y, matching.best(&scores).unwrap());
        }
    }
}

#[test]
fn counts_the_slots_of_a_long_pair() {
    let matching = FertileMatching::new(300, 300, vec![(298, 299), (299, 299)], 2).unwrap();
    let mut parts = vec![];
    matching.parts(&vec![0, 1], |part, _| parts.push(part));
    assert_eq!(parts, [0, 1, 2 + 300 + 299]);
}

#[test]
fn slots_may_rise_only_by_rounding() {
    let matching = FertileMatching::new(1, 1, vec![(0, 0)], 3).unwrap();
    assert_eq!(matching.best(&[1.0, 1e-13, 0.0, -0.1 - 0.2, -0.3]).unwrap(), [0]);
    for slots in [[0.1, 0.0], [-2.0, -1.0], [FORBIDDEN, -1.0]] {
        let result = matching.best(&[1.0, 0.0, 0.0, slots[0], slots[1]]);
        assert!(matches!(result, Err(Error::Invalid(_))), "{slots:?}");
    }
}

#[test]
fn refuses_impossible_shapes() {
    for (rows, edge, fertility) in
        [(2, (2, 0), 1), (2, (0, 2), 1), (2, (0, 0), 0), (usize::MAX, (0, 0), 2)]
    {
        let result = FertileMatching::new(rows, 2, vec![edge], fertility);
        assert!(matches!(result, Err(Error::Invalid(_))));
    }
}
