//! Learning Markov nets, against sums over all states.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sp_graphical::markov_net::{Builder, Cliques, Criterion, Fitted};
use sp_graphical::rows::{self, Options};
use sp_graphical::sp_core::Silent;
use sp_graphical::sp_io::Input;
use sp_graphical::sp_oracles::factor_graph::UNKNOWN;
use sp_graphical::{Data, Net, Variable};

const STATES: [u32; 6] = [2, 3, 2, 2, 2, 2];

fn variables() -> Vec<Variable> {
    let names = ["a", "b", "c", "d", "e", "wet grass"].into_iter().zip(STATES);
    names.map(|(name, states)| Variable::new(name, (0..states).map(|s| s.to_string()))).collect()
}

fn scopes() -> Vec<Vec<u32>> {
    vec![vec![0, 1], vec![1, 2], vec![2, 3, 4]]
}

/// The triple is a noisy exclusive or, of which no pair says anything. The last variable is alone.
fn planted() -> Net {
    let parity = (0..8_u32).map(|cell| 1.5 * f64::from(cell.count_ones() % 2)).collect();
    let tables =
        vec![vec![1.0, 0.0, -1.0, -1.0, 0.5, 0.0], vec![1.0, 0.0, 0.0, 1.2, 0.0, 0.0], parity];
    Net::markov(variables(), scopes(), tables).unwrap()
}

/// Rows of the planted net, where every `n`-th cell is missing.
fn sample(count: usize, missing_every: Option<usize>) -> Data {
    let whole = rows::sample(&planted(), count, Options::new()).unwrap();
    let hide = |(place, &state): (usize, &u32)| {
        if missing_every.is_some_and(|n| place % n == 0) { UNKNOWN } else { state }
    };
    Data::new(variables(), whole.rows().flatten().enumerate().map(hide).collect()).unwrap()
}

/// Every whole row, with its probability.
fn joint(net: &Net) -> Vec<(Vec<u32>, f64)> {
    let row = |mut code: u32| {
        Vec::from_iter(STATES.map(|states| {
            let state = code % states;
            code /= states;
            state
        }))
    };
    let weigh = |row: Vec<u32>| {
        let parts = (0..net.graph().scopes().len()).map(|factor| net.graph().part(factor, &row));
        let score: f64 = parts.map(|part| net.scores()[part]).sum();
        (row, score.exp())
    };
    let weights = Vec::from_iter((0..STATES.iter().product()).map(row).map(weigh));
    let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
    weights.into_iter().map(|(row, weight)| (row, weight / total)).collect()
}

fn divergence_from_planted(fitted: &Fitted) -> f64 {
    let both = joint(&planted()).into_iter().zip(joint(&fitted.net));
    both.map(|((_, p), (_, q))| p * (p / q).ln()).sum()
}

#[test]
fn fitted_moments_match_the_datas() {
    // With holes, the data's moments are the expected ones: the fit is a fixed point of EM.
    for data in [sample(300, None), sample(300, Some(5))] {
        let builder =
            Builder::new().structure(Cliques::new(scopes())).lambda(1e-9).tolerance(1e-11);
        let fitted = builder.fit(&data, &Silent).unwrap();
        let (graph, joint) = (fitted.net.graph(), joint(&fitted.net));
        let (mut difference, mut log_likelihood) = (vec![0.0; graph.num_parts()], 0.0);
        for row in data.rows() {
            let agrees =
                |whole: &[u32]| row.iter().zip(whole).all(|(a, b)| *a == UNKNOWN || a == b);
            let chance: f64 = joint.iter().filter(|(whole, _)| agrees(whole)).map(|(_, p)| p).sum();
            log_likelihood += chance.ln() / 300.0;
            for (whole, p) in &joint {
                let posterior = if agrees(whole) { p / chance } else { 0.0 };
                for factor in 0..graph.scopes().len() {
                    difference[graph.part(factor, whole)] += (posterior - p) / 300.0;
                }
            }
        }
        assert!(difference.iter().all(|difference| difference.abs() < 1e-5), "{difference:?}");
        assert!((fitted.summary.objective + log_likelihood).abs() < 1e-6);
    }
}

#[test]
fn both_criteria_recover_the_tables_with_or_without_holes() {
    for data in [sample(4000, None), sample(4000, Some(5))] {
        for criterion in [Criterion::Likelihood, Criterion::PseudoLikelihood] {
            let builder = Builder::new().structure(Cliques::new(scopes())).criterion(criterion);
            let fitted = builder.fit(&data, &Silent).unwrap();
            assert_eq!(fitted.criterion, criterion);
            assert!(divergence_from_planted(&fitted) < 0.01, "{criterion:?}");
        }
    }
}

#[test]
fn the_search_finds_an_interaction_that_no_pair_shows() {
    for data in [sample(4000, None), sample(4000, Some(5))] {
        let fitted = Builder::new().fit(&data, &Silent).unwrap();
        let found = fitted.net.graph().scopes();
        assert!(
            scopes().iter().all(|scope| found.contains(scope)) && found.len() < 20,
            "{found:?}"
        );
        assert!(divergence_from_planted(&fitted) < 0.015);
        let pairs = Builder::new().max_order(2).fit(&data, &Silent).unwrap();
        assert!(divergence_from_planted(&pairs) > 0.1);
    }
}

#[test]
fn a_hidden_variable_explains_what_its_neighbours_share() {
    let variables = ["hidden", "a", "b", "c"].map(|name| Variable::new(name, ["0", "1"]));
    let cells = (0..100).flat_map(|row| [UNKNOWN, row % 2, row % 2, row % 2]);
    let data = Data::new(variables.into(), cells.collect()).unwrap();
    let star = Cliques::new(vec![vec![0, 1], vec![0, 2], vec![0, 3]]);
    let fitted = Builder::new().structure(star).lambda(1e-4).fit(&data, &Silent).unwrap();
    // Independent cells would cost three times ln 2.
    assert!(fitted.summary.objective < 1.1 * 2_f64.ln(), "{:?}", fitted.summary);
}

#[test]
fn a_wide_net_falls_back_on_the_pseudo_likelihood() {
    let variables = (0..40).map(|name| Variable::new(name.to_string(), ["0", "1"])).collect();
    let data = Data::new(variables, (0..40 * 30).map(|k: u32| k * k / 7 % 2).collect()).unwrap();
    let builder = Builder::new().structure(Cliques::all_pairs(40));
    assert_eq!(builder.fit(&data, &Silent).unwrap().criterion, Criterion::PseudoLikelihood);
    let refusal = builder.criterion(Criterion::Likelihood).fit(&data, &Silent).unwrap_err();
    assert!(refusal.to_string().contains("use the pseudo-likelihood"));
}

/// By how much a column's marginal misses the data's, by default and by the pseudo-likelihood alone.
/// The rows are of two kinds, and a cell departs from its row's kind with the chance `noise`.
fn misses(columns: usize, noise: f64, builder: Builder) -> [f64; 2] {
    const ROWS: usize = 300;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let variables = (0..columns).map(|name| Variable::new(name.to_string(), ["0", "1"])).collect();
    let cell = |at: usize| u32::from((at / columns % 10 < 3) != random.random_bool(noise));
    let data = Data::new(variables, (0..columns * ROWS).map(cell).collect()).unwrap();
    let share = data.rows().filter(|row| row[0] == 1).count() as f64 / ROWS as f64;
    [Criterion::Auto, Criterion::PseudoLikelihood].map(|criterion| {
        let net = builder.clone().criterion(criterion).fit(&data, &Silent).unwrap().net;
        (net.query().marginals().unwrap().value[0][1] - share).abs()
    })
}

#[test]
fn exact_queries_on_a_wide_net_agree_with_its_data() {
    let misses = misses(20, 0.08, Builder::new().structure(Cliques::all_pairs(20)));
    assert!(misses[0] < 0.02 && misses[1] > 0.05, "{misses:?}");
}

#[test]
fn checked_queries_on_a_wider_net_agree_with_its_data() {
    let misses = misses(30, 0.27, Builder::new().structure(Cliques::all_pairs(30)).lambda(0.1));
    assert!(misses[0] < 0.02 && misses[1] > 0.03, "{misses:?}");
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let data = sample(1500, Some(5));
    for criterion in [Criterion::Likelihood, Criterion::PseudoLikelihood] {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| Builder::new().criterion(criterion).fit(&data, &Silent).unwrap().net)
        });
        assert_eq!(one.graph(), three.graph());
        assert!(one.scores().iter().zip(three.scores()).all(|(a, b)| (a - b).abs() < 1e-6));
    }
}

#[test]
fn a_few_rows_and_a_constant_column_are_enough() {
    let variables = vec![Variable::new("a", ["x"]), Variable::new("b", ["0", "1"])];
    for rows in [1, 2, 7] {
        let data =
            Data::new(variables.clone(), (0..rows).flat_map(|r| [0, r % 2]).collect()).unwrap();
        for builder in [Builder::new(), Builder::new().structure(Cliques::all_pairs(2))] {
            assert!(
                builder.fit(&data, &Silent).unwrap().net.scores().iter().all(|s| s.is_finite())
            );
        }
    }
}

#[test]
fn cliques_are_read_however_they_are_typed() {
    let read = |text: &str| Cliques::read(Input::text("edges", text), &variables());
    let clean = Cliques::new(vec![vec![0, 1], vec![2, 3, 5]]);
    for text in [
        "a b\nc,d,wet grass",
        "\u{feff}# edges\r\n\r\n a , b ,\r\n\"c\",\"d\",\"wet grass\"\r\n,,\r\n",
        "a;b;\nc\td\twet grass\n",
        "A -- B\nC, D, Wet Grass\n",
    ] {
        assert_eq!(read(text).unwrap(), clean, "{text}");
    }
    let errors = ["from,to\na,b", "a b\nc c", "\n# nothing\n"]
        .map(|text| read(text).unwrap_err().to_string());
    insta::assert_snapshot!(errors.join("\n"), @"
    edges:1: the data has no column `from`
    help: write one clique a line, with commas between its names and no header; the columns are `a`, `b`, `c`, `d`, `e`, `wet grass`
    edges:2: a clique names `c` twice
    edges: there is no clique in this file
    help: write one clique a line; for independent variables, one name is enough
    ");
}
