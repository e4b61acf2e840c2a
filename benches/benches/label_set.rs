//! Sets of labels: all pairs of a few, and a tree over many.

use rand::RngExt;
use sp_benches::{run, seeded, time_oracle};
use sp_oracles::choice::LabelSet;
use sp_oracles::sp_core::{Marginals, Structure};

fn main() {
    run(|criterion| {
        let mut random = seeded();
        let all = [6, 10, 16].map(|labels| ("all_pairs", LabelSet::all_pairs(labels)));
        let trees = [100, 1000].map(|labels| {
            let pairs = (1..labels).map(|child| (random.random_range(0..child), child));
            ("tree", LabelSet::forest(labels as usize, pairs.collect()))
        });
        for (kind, structure) in all.into_iter().chain(trees) {
            let structure = structure.expect("the shapes are valid");
            let (labels, parts) = (structure.labels(), structure.num_parts());
            let mut scores = || Vec::from_iter((0..parts).map(|_| random.random_range(-2.0..1.0)));
            let problems = Vec::from_iter((0..50).map(|_| (structure.clone(), scores())));
            criterion.bench_function(&format!("label_set/{kind}/best/{labels}"), |bencher| {
                time_oracle(bencher, &problems)
            });
            criterion.bench_function(&format!("label_set/{kind}/marginals/{labels}"), |bencher| {
                let (mut workspace, mut expected) = (Default::default(), vec![0.0; parts]);
                bencher.iter(|| structure.marginals(&problems[0].1, &mut workspace, &mut expected))
            });
        }
    });
}
