//! Marginals over matchings, from a phrase (exact) to a pair of documents (Bethe).

use rand::RngExt;
use sp_benches::{Random, run, seeded, time_marginals};
use sp_oracles::matching::FertileMatching;

/// Like a trained aligner's scores: a good link for most rows, a few rivals, and many bad links.
fn problem(
    random: &mut Random,
    rows: usize,
    fertility: usize,
    size: f64,
) -> (FertileMatching, Vec<f64>) {
    let (columns, mut edges, mut scores) = (rows + rows / 10, vec![], vec![]);
    for row in 0..rows {
        for step in 0..columns.min(8) {
            edges.push((row as u32, ((row + step) % columns) as u32));
            let good = random.random_bool(if step == 2 { 0.8 } else { 0.08 });
            scores.push(size * random.random_range(if good { 0.0..1.0 } else { -1.5..0.0 }));
        }
    }
    for _ in 0..rows + columns {
        let rise = size * random.random_range(0.2..0.6);
        scores.extend((1..fertility).map(|slot| -rise * slot as f64));
    }
    (FertileMatching::new(rows, columns, edges, fertility).unwrap(), scores)
}

fn main() {
    run(|criterion| {
        for rows in [3, 8, 20, 2000] {
            for (fertility, size) in
                [1, 4].into_iter().flat_map(|f| [6.0, 20.0, 1000.0].map(|size| (f, size)))
            {
                let mut random = seeded();
                let problems = Vec::from_iter(
                    (0..2000 / rows).map(|_| problem(&mut random, rows, fertility, size)),
                );
                let name = format!("matching_sums/fertility_{fertility}/scores_{size}/{rows}");
                criterion.bench_function(&name, |bencher| time_marginals(bencher, &problems));
            }
        }
    });
}
