//! A made-up net of a morning's journey to work, for `sp demo bn` and for tests.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sp_io::{Input, Result};

use crate::{Net, Variable, rows};

/// The net that [`days`] draws from.
pub fn net() -> Net {
    let yes_no = |name: &str| Variable::new(name, ["no", "yes"]);
    let chances = |yes: &[f64]| Vec::from_iter(yes.iter().flat_map(|&yes| [1.0 - yes, yes]));
    let nodes = [
        (Variable::new("season", ["summer", "winter"]), vec![], chances(&[0.5])),
        (yes_no("rain"), vec![0], chances(&[0.2, 0.55])),
        (yes_no("roadworks"), vec![], chances(&[0.25])),
        (yes_no("jam"), vec![1, 2], chances(&[0.05, 0.7, 0.5, 0.95])),
        (yes_no("overslept"), vec![0], chances(&[0.1, 0.35])),
        (yes_no("late"), vec![3, 4], chances(&[0.03, 0.65, 0.55, 0.95])),
        (yes_no("umbrella"), vec![1], chances(&[0.1, 0.85])),
        (
            Variable::new("mood", ["bad", "fair", "good"]),
            vec![5],
            vec![0.1, 0.3, 0.6, 0.6, 0.3, 0.1],
        ),
    ];
    let (variables, parents, tables) = nodes.into_iter().collect();
    Net::bayes(variables, parents, tables).expect("the tables fit the arcs")
}

/// A table of so many days, in which each cell is empty with the chance `missing`.
pub fn days(count: usize, missing: f64, seed: u64) -> Result<Input> {
    let net = net();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(!seed);
    let mut text = Vec::from_iter(net.variables().iter().map(|v| v.name.as_str())).join(",") + "\n";
    for row in rows::sample(&net, count, rows::Options::new().seed(seed))?.rows() {
        let cells = row.iter().zip(net.variables()).map(|(&state, variable)| {
            if random.random::<f64>() < missing { "" } else { &variable.states[state as usize][..] }
        });
        text += &(Vec::from_iter(cells).join(",") + "\n");
    }
    Ok(Input::text("days", &text))
}
