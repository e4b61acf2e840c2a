//! Markov nets: the four cases of learning on nltcs.

use anyhow::{Result, ensure};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sp_graphical::markov_net::{Builder, Cliques, Criterion};
use sp_graphical::rows::{self, Options};
use sp_graphical::sp_io::table::TableOptions;
use sp_graphical::{Data, Source};
use sp_oracles::factor_graph::UNKNOWN;
use sp_tasks::sp_core::Silent;

use super::Size;
use crate::table::Table;
use crate::table::Unit::{Decimals, Seconds};
use crate::workspace::Workspace;

const MISSING: f64 = 0.2;
/// The test log-likelihood of all pairs without a penalty, fitted by enumerating the 2¹⁶ states.
const EXACT_OPTIMUM: f64 = -6.028409;

pub fn run(workspace: &Workspace, size: Size) -> Result<Vec<Table>> {
    let [full, test] = nltcs(workspace)?;
    let holed = emptied(&full, MISSING, 0)?;
    let pairs = Builder::new().structure(Cliques::all_pairs(full.variables().len()));
    let pseudo = pairs.clone().criterion(Criterion::PseudoLikelihood);
    let cases = [
        ("all pairs, full", &pairs, &full, -6.030),
        ("all pairs, 20% missing", &pairs, &holed, -6.035),
        ("learned, full", &Builder::new(), &full, -6.002),
        ("learned, 20% missing", &Builder::new(), &holed, -6.030),
        ("all pairs by pseudo-likelihood, full", &pseudo, &full, -6.036),
        ("all pairs by pseudo-likelihood, 20% missing", &pseudo, &holed, -6.040),
    ];
    let header = ["structure and data", "weights", "test log-likelihood", "fitting"];
    let mut table = Table::new("Markov nets: nltcs, 16,181 rows", header);
    for (name, builder, data, least) in &cases[..if size == Size::Full { cases.len() } else { 1 }] {
        eprintln!("markov: {name}");
        let fitted = builder.fit(data, &Silent)?;
        ensure!(fitted.summary.converged, "{name}: L-BFGS fell short");
        let score = rows::score(&fitted.net, &test, Options::new())?.log_likelihood;
        let score = Decimals(4).of(score).at_least(*least);
        let cells = [
            Decimals(0).of(fitted.summary.weights as f64),
            if *name == cases[0].0 {
                score.beside(EXACT_OPTIMUM, "a sum over all states")
            } else {
                score
            },
            Seconds.of(fitted.summary.seconds),
        ];
        table.push(name, cells);
    }
    Ok(vec![table])
}

/// The training rows and the test rows.
pub fn nltcs(workspace: &Workspace) -> Result<[Data; 2]> {
    let folder = workspace.datasets().fetch("nltcs")?;
    let source = |split: &str| {
        let source = Source::from(folder.join(format!("nltcs.{split}.data")));
        source.table(TableOptions::new().no_header())
    };
    let train = Data::read(source("train"), &Silent)?;
    let test = Data::read_for(source("test"), train.variables(), &Silent)?;
    Ok([train, test])
}

/// A copy in which each cell is unknown with the probability `share`.
pub fn emptied(data: &Data, share: f64, seed: u64) -> Result<Data> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let hide = |&cell: &u32| if random.random::<f64>() < share { UNKNOWN } else { cell };
    Ok(Data::new(data.variables().to_vec(), data.rows().flatten().map(hide).collect())?)
}
