//! Chains that brute force cannot reach.

use sp_oracles::chain::Chain;
use sp_oracles::sp_core::{Error, KBest, Structure};

use crate::common::{FORBIDDEN, assert_close};
use crate::reference::{marginals, noise};

#[test]
fn a_path_that_underflows_from_both_ends_still_wins() {
    // The labels never mix. Label 1 loses 1,000 at each end, and gains 3,000 between.
    let emissions =
        [vec![[0.0, -100.0]; 10], vec![[0.0, 10.0]; 300], vec![[0.0, -100.0]; 10]].concat();
    for switch in [FORBIDDEN, -5000.0] {
        let scores = [emissions.as_flattened(), &[0.0, switch, switch, 0.0]].concat();
        let (log_z, expected) = marginals(&Chain::new(320, 2).unwrap(), &scores).unwrap();
        assert_close(log_z, 1000.0);
        expected[..640].chunks(2).for_each(|labels| assert_close(labels[1], 1.0));
    }
}

#[test]
fn a_label_that_cannot_be_reached_does_not_overflow() {
    let mut scores = [0.0, 50.0].repeat(100);
    scores[1] = FORBIDDEN;
    scores.extend([0.0, FORBIDDEN, 0.0, 0.0]);
    let (log_z, expected) = marginals(&Chain::new(100, 2).unwrap(), &scores).unwrap();
    assert_close(log_z, 0.0);
    let right = [[1.0, 0.0].repeat(100), vec![99.0, 0.0, 0.0, 0.0]].concat();
    expected.iter().zip(right).for_each(|(&found, right)| assert_close(found, right));
}

#[test]
fn a_long_chain_keeps_its_mass_at_any_scale() {
    let chain = Chain::new(20_000, 5).unwrap();
    for size in [1.0, 30.0, 1e5, 1e200] {
        let scores = noise(chain.num_parts(), size);
        let (log_z, expected) = marginals(&chain, &scores).unwrap();
        let (emissions, transitions) = expected.split_at(100_000);
        emissions.chunks(5).for_each(|labels| assert_close(labels.iter().sum(), 1.0));
        assert_close(transitions.iter().sum(), 19_999.0);
        let listed = chain.k_best(&scores, 3).unwrap();
        assert!(listed.len() == 3 && listed[0].1 <= log_z * (1.0 + 1e-12));
        assert!(log_z <= listed[0].1 * (1.0 + 1e-12) + 20_000.0 * 5_f64.ln());
    }
}

#[test]
fn impossible_shapes_are_errors() {
    for (length, labels) in [(3, 0), (usize::MAX, 2), (1, 1 << 16)] {
        assert!(matches!(Chain::new(length, labels), Err(Error::Invalid(_))));
    }
}
