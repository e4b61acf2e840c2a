use proptest::prelude::*;
use sp_oracles::choice::LabelSet;
use sp_oracles::sp_core::{Error, Marginals, Structure};

use crate::common::{assert_close, config, score};

fn structure() -> impl Strategy<Value = LabelSet> {
    let forest = prop::collection::vec(prop::option::weighted(0.8, any::<u32>()), 0..8)
        .prop_flat_map(|parents| {
            let names = Just(Vec::from_iter(0..=parents.len() as u32)).prop_shuffle();
            (Just(parents), names)
        })
        .prop_map(|(parents, names)| {
            let pairs = (1..).zip(parents).filter_map(|(child, parent)| {
                Some((names[child], names[parent? as usize % child]))
            });
            LabelSet::forest(names.len(), pairs.collect()).unwrap()
        });
    prop_oneof![(0..8_usize).prop_map(|labels| LabelSet::all_pairs(labels).unwrap()), forest]
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn best_sets_and_marginals_match_brute_force(
        (structure, scores) in structure().prop_flat_map(|structure| {
            let scores = prop::collection::vec(score(), structure.num_parts());
            (Just(structure), scores)
        }),
        scale in prop_oneof![Just(1.0), Just(30.0), Just(1000.0)],
        at_least_one: bool,
    ) {
        let scores = Vec::from_iter(scores.iter().map(|score| scale * score));
        let structure = if at_least_one { structure.at_least_one() } else { structure };
        let labels = structure.labels() as u32;
        let sets = || u32::from(at_least_one)..1 << labels;
        let needs = (0..labels).map(|a| (a, a)).chain(structure.pairs().iter().copied());
        let needs = Vec::from_iter(needs.map(|(a, b)| 1 << a | 1 << b));
        let parts = |set: u32| Vec::from_iter((0..needs.len()).filter(|&p| needs[p] & !set == 0));
        let total = |set| parts(set).iter().map(|&part| scores[part]).sum::<f64>();
        let top = sets().map(total).fold(f64::NEG_INFINITY, f64::max);
        let mut found = vec![f64::NAN; scores.len()];
        let answer = structure.marginals(&scores, &mut Default::default(), &mut found);
        if top == f64::NEG_INFINITY {
            assert!(matches!(structure.best(&scores), Err(Error::Infeasible)));
            assert!(matches!(answer, Err(Error::Infeasible)));
            return Ok(());
        }
        let log_z = top + sets().map(|set| (total(set) - top).exp()).sum::<f64>().ln();
        let mut expected = vec![0.0; scores.len()];
        for set in sets() {
            parts(set).iter().for_each(|&part| expected[part] += (total(set) - log_z).exp());
        }

        let best = structure.best(&scores).unwrap();
        assert_close(total(best.iter().map(|label| 1 << label).sum()), top);
        assert_close(structure.score(&scores, &best), top);
        assert!(!(at_least_one && best.is_empty()));
        assert_close(answer.unwrap().0, log_z);
        found.iter().zip(expected).for_each(|(&found, expected)| assert_close(found, expected));
    }
}

#[test]
fn shapes_that_cannot_be_solved_are_refused() {
    for pairs in [vec![(0, 1), (1, 2), (2, 0)], vec![(0, 1), (1, 0)], vec![(1, 1)], vec![(0, 3)]] {
        assert!(matches!(LabelSet::forest(3, pairs), Err(Error::Invalid(_))));
    }
    assert!(matches!(LabelSet::all_pairs(21), Err(Error::Invalid(_))));
    let best = LabelSet::all_pairs(2).unwrap().best(&[0.0, f64::NAN, 0.0]);
    assert!(matches!(best, Err(Error::NonFinite { part: 1 })));
}
