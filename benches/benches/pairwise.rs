//! One cycle or sweep of each oracle for K labels on a grid, with two features an edge.

use rand::RngExt;
use sp_benches::{run, seeded, time_marginals, time_oracle};
use sp_oracles::Propagation;
use sp_oracles::factor_graph::pairwise::{Coupling, Pairwise, Search};
use sp_oracles::layout::{Layout, Neighbours};

/// Squares of one label, under noise.
fn problem(
    side: usize,
    labels: usize,
    coupling: Coupling,
    search: Search,
) -> [(Pairwise, Vec<f64>); 1] {
    let (mut random, layout) = (seeded(), Layout::grid(side, side, Neighbours::Four).unwrap());
    let features = (0..2 * layout.num_edges()).map(|_| random.random()).collect();
    let field = Pairwise::new(layout, labels, coupling, 2, features).unwrap();
    let mut scores =
        Vec::from_iter((0..field.tables().start).map(|_| random.random_range(0.0..3.0)));
    for pixel in 0..side * side {
        scores[field.unary(pixel, (pixel % side / 8 + pixel / side / 8 * 3) % labels)] += 2.0;
    }
    scores.extend(field.tables().map(|_| random.random_range(-1.0..0.0)));
    [(field.with_search(search).with_propagation(Propagation::default().sweeps(1)), scores)]
}

fn main() {
    run(|criterion| {
        for (side, labels) in [(32, 5), (128, 21), (32, 200)] {
            for coupling in [Coupling::Potts, Coupling::PerLabel, Coupling::Table] {
                let name = |kind| format!("pairwise/{kind}/{coupling:?}/{side}x{side}x{labels}");
                if coupling != Coupling::Table {
                    let moves = problem(side, labels, coupling, Search::Expansion { cycles: 1 });
                    criterion
                        .bench_function(&name("expansion"), |bencher| time_oracle(bencher, &moves));
                }
                let messages =
                    problem(side, labels, coupling, Search::TreeReweighted { sweeps: 1 });
                criterion.bench_function(&name("trws"), |bencher| time_oracle(bencher, &messages));
                criterion.bench_function(&name("marginals"), |bencher| {
                    time_marginals(bencher, &messages)
                });
            }
        }
    });
}
