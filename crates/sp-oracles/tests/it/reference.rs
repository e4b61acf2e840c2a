//! Answers by brute force, for any structure whose outputs can be listed.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use sp_oracles::chain::Chain;
use sp_oracles::matching::{FertileMatching, Matching};
use sp_oracles::sp_core::{Error, Marginals, Mark, Result, Structure};

use crate::common::FORBIDDEN;

pub fn uniform() -> impl FnMut() -> f64 {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    move || random.random()
}

/// Scores within ±`size`.
pub fn noise(count: usize, size: f64) -> Vec<f64> {
    std::iter::repeat_with(uniform()).take(count).map(|draw| size * (2.0 * draw - 1.0)).collect()
}

pub fn sequences(chain: Chain) -> Vec<Vec<u32>> {
    (0..chain.length()).fold(vec![vec![]], |prefixes, _| {
        let labels = 0..chain.labels() as u32;
        labels.flat_map(|label| prefixes.iter().map(move |y| [y, &[label][..]].concat())).collect()
    })
}

pub fn fertile_outputs(matching: &FertileMatching) -> Vec<Vec<u32>> {
    let (edges, mut outputs) = (matching.edges(), vec![vec![]]);
    for (edge, &(row, column)) in (0..).zip(edges) {
        let has_room = |y: &&Vec<u32>| {
            let taken = y.iter().map(|&edge| edges[edge as usize]);
            let in_row = taken.clone().filter(|taken| taken.0 == row).count();
            in_row.max(taken.filter(|taken| taken.1 == column).count()) < matching.max_fertility()
        };
        let longer = outputs.iter().filter(has_room).map(|y| [y, &[edge][..]].concat());
        outputs.extend(longer.collect::<Vec<_>>());
    }
    outputs
}

pub fn matchings(matching: &Matching) -> Vec<Vec<u32>> {
    let (rows, columns) = matching.shape();
    let pairs = (0..rows * columns).map(|part| ((part / columns) as u32, (part % columns) as u32));
    let mut outputs =
        fertile_outputs(&FertileMatching::new(rows, columns, pairs.collect(), 1).unwrap());
    outputs.retain(|y| !matching.is_perfect() || y.len() == rows.min(columns));
    outputs
}

pub fn marginals(structure: &impl Marginals, scores: &[f64]) -> Result<(f64, Vec<f64>)> {
    let mut expected = vec![f64::NAN; scores.len()];
    let (log_z, _) = structure.marginals(scores, &mut Default::default(), &mut expected)?;
    Ok((log_z, expected))
}

fn amounts<S: Structure>(structure: &S, y: &S::Output) -> Vec<f64> {
    let mut amounts = vec![0.0; structure.num_parts()];
    structure.parts(y, |part, amount| amounts[part] += amount);
    amounts
}

/// Requires `log Z` and the marginals to be those of the `outputs` that agree with `marks`.
pub fn assert_sums<S: Marginals>(
    structure: &S,
    outputs: &[S::Output],
    scores: &[f64],
    marks: Option<&[Mark]>,
    workspace: &mut S::Workspace,
    tolerance: f64,
) {
    let mut terms =
        Vec::from_iter(outputs.iter().map(|y| (structure.score(scores, y), amounts(structure, y))));
    terms.retain(|(_, amounts)| {
        marks.unwrap_or_default().iter().zip(amounts).all(|(mark, &amount)| match mark {
            Mark::Required => amount > 0.0,
            Mark::Free => true,
            Mark::Wrong => amount == 0.0,
        })
    });
    let mut expected = vec![f64::NAN; scores.len()];
    let answer = match marks {
        Some(marks) => {
            structure.marginals_given(marks, &mut scores.to_vec(), workspace, &mut expected)
        }
        None => structure.marginals(scores, workspace, &mut expected),
    };
    let top = terms.iter().map(|term| term.0).fold(FORBIDDEN, f64::max);
    if top == FORBIDDEN {
        return assert!(matches!(answer, Err(Error::Infeasible)), "{answer:?}");
    }
    terms.iter_mut().for_each(|term| term.0 = (term.0 - top).exp());
    let total: f64 = terms.iter().map(|term| term.0).sum();
    let (found, log_z) = (answer.unwrap().0, top + total.ln());
    assert!((found - log_z).abs() < tolerance, "log Z is {found}, not {log_z}");
    for (part, found) in expected.iter().enumerate() {
        let mean =
            terms.iter().map(|(weight, amounts)| weight * amounts[part]).sum::<f64>() / total;
        assert!((found - mean).abs() < tolerance, "part {part} has {found}, not {mean}");
    }
}

/// Requires the marginals to be the finite differences of `log Z`.
pub fn assert_gradient(structure: &impl Marginals, scores: &[f64]) {
    const STEP: f64 = 1e-3;
    for (part, found) in marginals(structure, scores).unwrap().1.into_iter().enumerate() {
        let [above, below] = [STEP, -STEP].map(|step| {
            let mut moved = scores.to_vec();
            moved[part] += step;
            marginals(structure, &moved).unwrap().0
        });
        let slope = (above - below) / (2.0 * STEP);
        assert!((found - slope).abs() < 1e-5, "part {part} has {found}, and a slope of {slope}");
    }
}
