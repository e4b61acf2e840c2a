//! What every oracle promises about bad scores.

use sp_oracles::flow::{Amount, Capacity, Network};
use sp_oracles::matching::{FertileMatching, Matching, Solver};
use sp_oracles::petgraph::graph::DiGraph;
use sp_oracles::sp_core::{Error, Structure};

use crate::common::FORBIDDEN;

fn check(structure: impl Structure + Clone + Send + Sync) {
    let parts = structure.num_parts();
    for length in [0, parts - 1, parts + 1] {
        assert!(matches!(structure.best(&vec![0.0; length]), Err(Error::Invalid(_))));
    }
    for bad in [f64::NAN, f64::INFINITY, f64::MAX, f64::MIN] {
        for at in 0..parts {
            let mut scores = vec![0.0; parts];
            scores[at] = bad;
            let result = structure.best(&scores);
            assert!(matches!(result, Err(Error::NonFinite { part }) if part == at));
        }
    }
    assert!(structure.best(&vec![FORBIDDEN; parts]).unwrap() == Default::default());
}

#[test]
fn bad_scores_are_errors() {
    check(Matching::new(5, 7).unwrap());
    check(Matching::new(3, 2).unwrap().with_solver(Solver::KuhnMunkres));
    check(FertileMatching::new(2, 2, vec![(0, 0), (1, 0)], 3).unwrap());
    let graph = DiGraph::<(), ()>::from_edges([(0, 1), (1, 2), (2, 0)]);
    check(Network::new(&graph, 0.into(), 2.into(), Amount::Free, |_| Capacity::Unlimited).unwrap());
}
