//! Belief propagation against exact sums over the matchings of complete bipartite graphs.

use std::time::Instant;

use anyhow::Result;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sp_oracles::matching::{FertileMatching, Summation};
use sp_oracles::sp_core::Marginals;
use sp_report::Chart;

use super::Size;
use crate::table::Table;
use crate::table::Unit::{Decimals, Seconds};
use crate::workspace::Workspace;

/// Scores are uniform within these distances of zero.
const SPREADS: [f64; 3] = [1.0, 4.0, 12.0];
/// Of a link's probability.
const MOST_MEAN_ERROR: f64 = 0.05;

pub fn run(_: &Workspace, size: Size) -> Result<Vec<Table>> {
    let (sides, draws) =
        if size == Size::Full { (&[3, 6, 9, 12][..], 50) } else { (&[3, 6, 9][..], 10) };
    let mut table = Table::new(
        &format!("Bethe against exact marginals: the mean of {draws} random n × n matchings"),
        [
            "scores and n",
            "error of a link",
            "largest error",
            "exact log Z − Bethe's",
            "exact",
            "Bethe",
        ],
    );
    let [mut links, mut log_zs] =
        ["error of a link's probability", "exact log Z − Bethe's"].map(|y| Chart::new("n", y));
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    for spread in SPREADS {
        let mut points = Vec::new();
        for &side in sides {
            let mut means = [0.0; 5];
            for _ in 0..draws {
                let scores =
                    Vec::from_iter((0..side * side).map(|_| random.random_range(-spread..spread)));
                for (mean, value) in means.iter_mut().zip(compare(side, &scores)?) {
                    *mean += value / f64::from(draws);
                }
            }
            let [error, largest, log_z, exact, bethe] = means;
            let figures = [
                Decimals(4).of(error).at_most(MOST_MEAN_ERROR),
                Decimals(4).of(largest),
                Decimals(3).of(log_z).within(0.0..=f64::from(side) / 2.0 * 2_f64.ln()),
                Seconds.of(exact),
                Seconds.of(bethe),
            ];
            table.push(&format!("±{spread}, {side}"), figures);
            points.push((f64::from(side), error, log_z));
        }
        let name = format!("scores within ±{spread}");
        links = links.line(&name, points.iter().map(|point| (point.0, point.1)));
        log_zs = log_zs.line(&name, points.iter().map(|point| (point.0, point.2)));
    }
    table.plot(links);
    table.plot(log_zs);
    Ok(vec![table])
}

/// The mean and the largest error of the marginals, that of log Z, and both methods' seconds.
fn compare(side: u32, scores: &[f64]) -> Result<[f64; 5]> {
    let edges = (0..side * side).map(|edge| (edge / side, edge % side)).collect();
    let matching = FertileMatching::new(side as usize, side as usize, edges, 1)?;
    let sum = |summation| {
        let (matching, mut marginals) =
            (matching.clone().with_summation(summation), vec![0.0; scores.len()]);
        let start = Instant::now();
        let (log_z, _) = matching.marginals(scores, &mut Default::default(), &mut marginals)?;
        anyhow::Ok((marginals, log_z, start.elapsed().as_secs_f64()))
    };
    let (exact, bethe) = (sum(Summation::Exact)?, sum(Summation::Bethe)?);
    let errors = || exact.0.iter().zip(&bethe.0).map(|(a, b)| (a - b).abs());
    let mean = errors().sum::<f64>() / scores.len() as f64;
    Ok([mean, errors().fold(0.0, f64::max), exact.1 - bethe.1, exact.2, bethe.2])
}
