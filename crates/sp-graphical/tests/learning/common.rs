//! Small random nets and tables, and brute force over them.

use std::sync::Mutex;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sp_core::{Progress, Silent};
use sp_graphical::rows::{self, Options};
use sp_graphical::{Data, Net, Variable};
use sp_io::Input;
use sp_oracles::factor_graph::UNKNOWN;

#[derive(Default)]
pub struct Warnings(Mutex<String>);

impl Progress for Warnings {
    fn warn(&self, text: &str) {
        *self.0.lock().unwrap() += &format!("{text}\n");
    }
}

impl Warnings {
    pub fn text(self) -> String {
        self.0.into_inner().unwrap()
    }
}

pub fn table(text: &str) -> Data {
    Data::read(Input::text("t.csv", text), &Silent).unwrap()
}

/// `v0`, `v1`, …, with two and three states in turn.
pub fn variables(count: usize) -> Vec<Variable> {
    (0..count)
        .map(|v| Variable::new(format!("v{v}"), ["a", "b", "c"][..2 + v % 2].to_vec()))
        .collect()
}

/// Each variable has up to two parents among the earlier ones.
pub fn bayes_net(count: usize, seed: u64) -> Net {
    let (mut random, variables) = (Xoshiro256PlusPlus::seed_from_u64(seed), variables(count));
    let (mut all_parents, mut tables) = (Vec::new(), Vec::new());
    for v in 0..count {
        let mut parents = Vec::from_iter((0..v.min(2)).map(|_| random.random_range(0..v as u32)));
        parents.dedup();
        let mut table = Vec::new();
        for _ in 0..parents.iter().map(|&p| variables[p as usize].states.len()).product() {
            let row = variables[v].states.iter().map(|_| random.random_range(-2.0..2.0_f64).exp());
            let row = Vec::from_iter(row);
            table.extend(row.iter().map(|weight| weight / row.iter().sum::<f64>()));
        }
        all_parents.push(parents);
        tables.push(table);
    }
    Net::bayes(variables, all_parents, tables).unwrap()
}

/// A ring of four variables, and a factor over three of them.
pub fn markov_net() -> Net {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let scopes = vec![vec![0, 1], vec![1, 2], vec![2, 3], vec![3, 0], vec![0, 1, 2]];
    let table = |size| Vec::from_iter((0..size).map(|_| random.random_range(-1.0..1.0)));
    Net::markov(variables(4), scopes, [6, 6, 6, 6, 12].map(table).to_vec()).unwrap()
}

pub fn undirected(net: &Net) -> Net {
    let scopes = net.graph().scopes().to_vec();
    let tables = (0..scopes.len()).map(|f| net.scores()[net.graph().table(f)].to_vec()).collect();
    Net::markov(net.variables().to_vec(), scopes, tables).unwrap()
}

/// Rows of `net`, in which a cell is emptied with the chance that `missing` gives its column.
pub fn draws(net: &Net, rows: usize, missing: impl Fn(usize) -> f64) -> Data {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(rows as u64);
    let full = rows::sample(net, rows, Options::new()).unwrap();
    let cells = full.rows().flat_map(|row| row.iter().enumerate());
    let cells = cells.map(|(v, &cell)| if random.random_bool(missing(v)) { UNKNOWN } else { cell });
    Data::new(net.variables().to_vec(), cells.collect()).unwrap()
}

/// Every assignment that agrees with `row`, and its probability.
pub fn completions(net: &Net, row: &[u32]) -> Vec<(Vec<u32>, f64)> {
    let mut all = vec![Vec::new()];
    for &states in net.graph().states() {
        all = all.iter().flat_map(|y| (0..states).map(move |s| [&y[..], &[s]].concat())).collect();
    }
    let factors = 0..net.graph().scopes().len();
    let weight = |y: &[u32]| {
        factors.clone().map(|f| net.scores()[net.graph().part(f, y)]).sum::<f64>().exp()
    };
    let total: f64 = all.iter().map(|y| weight(y)).sum();
    all.retain(|y| y.iter().zip(row).all(|(state, cell)| cell == state || *cell == UNKNOWN));
    all.into_iter().map(|y| (y.clone(), weight(&y) / total)).collect()
}

pub fn parents(net: &Net) -> Vec<Vec<u32>> {
    (0..net.variables().len()).map(|v| net.parents(v).unwrap().to_vec()).collect()
}

pub fn mean_log_likelihood(net: &Net, data: &Data) -> f64 {
    rows::score(net, data, Options::new()).unwrap().log_likelihood
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
}
