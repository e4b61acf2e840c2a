//! Learns to rank, a structure that `sp` does not ship.

use sp_learn::sp_core::{Problem, Sink};
use sp_learn::{Checker, Perceptron, Perturbed, Ssvm};

/// A flat's rent, size and distance from the centre.
type Flat = [f64; 3];
/// Each flat's place in a ranking; the best has 0.
type Places = Vec<usize>;

struct Ranking;

impl Problem for Ranking {
    type Input = Vec<Flat>;
    type Output = Places;

    fn dim(&self) -> usize {
        3
    }

    // The further down a flat is, the more its features count against the ranking.
    fn features(&self, flats: &Vec<Flat>, places: &Places, out: &mut impl Sink) {
        for (flat, &place) in flats.iter().zip(places) {
            out.add_row(0, -(place as f64), flat);
        }
    }

    // Spearman's distance.
    fn loss(&self, _: &Vec<Flat>, gold: &Places, places: &Places) -> f64 {
        gold.iter().zip(places).map(|(&a, &b)| a.abs_diff(b).pow(2) as f64 / 2.0).sum()
    }

    // The loss is a constant less Σ gold place × place, so with it or without, sorting is exact.
    fn argmax(&self, weights: &[f64], flats: &Vec<Flat>, gold: Option<&Places>) -> Places {
        let merit = |flat: usize| {
            let score: f64 = weights.iter().zip(flats[flat]).map(|(w, x)| w * x).sum();
            score + gold.map_or(0.0, |gold| gold[flat] as f64)
        };
        let mut order = Vec::from_iter(0..flats.len());
        order.sort_by(|&a, &b| merit(b).total_cmp(&merit(a)));
        let mut places = vec![0; flats.len()];
        order.iter().enumerate().for_each(|(place, &flat)| places[flat] = place);
        places
    }
}

/// Six made-up flats, ranked by someone who likes them cheap, large and central.
fn search(number: usize) -> (Vec<Flat>, Places) {
    let flat = |k: usize| [1.1, 2.3, 3.7].map(|rate| (rate * (k * k) as f64).sin());
    let flats = Vec::from_iter((6 * number..6 * number + 6).map(flat));
    let places = Ranking.argmax(&[-2.0, 1.0, -0.5], &flats, None);
    (flats, places)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let examples = Vec::from_iter((0..200).map(search));
    let (train, test) = examples.split_at(100);

    let checker = Checker::new(&Ranking, &train[..5]);
    checker.argmax()?;
    checker.loss_augmented()?;

    for (name, fit) in [
        ("perceptron", Perceptron::new().fit(&Ranking, train)?),
        ("structured SVM", Ssvm::new().lambda(1e-3).fit(&Ranking, train)?),
        ("perturbed argmax", Perturbed::new().lambda(1e-3).fit(&Ranking, train)?),
    ] {
        let right = test.iter().filter(|(x, gold)| Ranking.argmax(&fit.weights, x, None) == *gold);
        println!("{name}: {} of {} rankings wholly right", right.count(), test.len());
    }
    Ok(())
}
