//! What every oracle promises about bad scores and memory.

use sp_oracles::cut::MinCut;
use sp_oracles::factor_graph::pairwise::Coupling;
use sp_oracles::flow::{Amount, Capacity, Network};
use sp_oracles::layout::{Layout, Neighbours};
use sp_oracles::matching::{FertileMatching, Matching, Solver};
use sp_oracles::petgraph::graph::DiGraph;
use sp_oracles::sp_core::{Error, Structure};

use crate::common::FORBIDDEN;
use crate::graphs::field;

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

/// The allocations of a second call. Each score is 1 to 17 for the first `gains` parts, else −1.
fn allocations_when_warm(structure: impl Structure, gains: usize) -> u64 {
    let score = |part: usize| if part < gains { (part * part % 17 + 1) as f64 } else { -1.0 };
    let scores: Vec<f64> = (0..structure.num_parts()).map(score).collect();
    let (mut workspace, mut y) = Default::default();
    let mut call = || {
        structure.maximize(&scores, &mut workspace, &mut y).unwrap();
        assert!(structure.score(&scores, &y) > 0.0);
    };
    assert!(allocation_counter::measure(&mut call).count_total > 0);
    allocation_counter::measure(call).count_total
}

#[test]
fn a_warm_workspace_allocates_nothing() {
    assert_eq!(allocations_when_warm(Matching::new(40, 30).unwrap(), 1000), 0);

    let grid = Layout::grid(20, 10, Neighbours::Eight).unwrap();
    assert_eq!(allocations_when_warm(MinCut::new(grid.clone()).with_flow_reuse(), 100), 0);
    for coupling in [Coupling::PerLabel, Coupling::Table] {
        assert_eq!(allocations_when_warm(field(&grid, 5, coupling, false), 1000), 0);
    }

    let edges: Vec<(u32, u32)> = (0..900).map(|edge| (edge / 30, edge % 30)).collect();
    let graph = DiGraph::<(), ()>::from_edges(&edges);
    assert_eq!(allocations_when_warm(FertileMatching::new(30, 30, edges, 3).unwrap(), 900), 0);
    for amount in [Amount::Free, Amount::Exactly(200)] {
        let network = Network::new(&graph, 0.into(), 1.into(), amount, |_| Capacity::AtMost(9));
        assert_eq!(allocations_when_warm(network.unwrap(), 500), 0);
    }
}
