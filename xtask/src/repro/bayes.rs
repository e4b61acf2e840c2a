//! Bayes nets: the four cases of learning on alarm, and imputing on the votes.

use std::time::Instant;

use anyhow::Result;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sp_graphical::bayes_net::{Builder, Criterion, Fitted, Search, Structure};
use sp_graphical::rows::{self, Fill, Options};
use sp_graphical::{Data, Net};
use sp_oracles::factor_graph::UNKNOWN;
use sp_tasks::sp_core::Silent;

use super::Size;
use crate::table::Unit::{Decimals, Fraction, Seconds};
use crate::table::{Cell, Table};
use crate::workspace::Workspace;

const MAX_SECONDS: f64 = 10.0;
const SEARCHED: &str = "learned, full";
/// The BIC and the test log-likelihood that the peers' hill climbing reaches there.
const SEARCHES: [(&str, f64, f64); 3] = [
    ("pyAgrum 3.3.1", -107151.0, -10.5361),
    ("pgmpy", -106614.0, -10.4891),
    ("bnlearn", -106433.0, -10.5009),
];
const HIDDEN_VOTES: f64 = 0.1;

pub fn run(workspace: &Workspace, size: Size) -> Result<Vec<Table>> {
    Ok(vec![alarm(workspace, size)?, votes(workspace, size)?])
}

fn alarm(workspace: &Workspace, size: Size) -> Result<Table> {
    let folder = workspace.datasets().fetch("bnlearn")?;
    let truth = Structure::of(&Net::load(folder.join("alarm.bif"))?)?;
    let header = ["graph and data", "arcs", "BIC", "test log-likelihood", "reading and fitting"];
    let mut table = Table::new("Bayes nets: alarm, 10,000 rows", header);
    let mut row = |name: &str, file: &str, search: Option<Builder>, least: [f64; 2], is_timed| {
        eprintln!("bayes: {name}");
        let (path, started) = (folder.join(format!("alarm-{file}.csv.gz")), Instant::now());
        let fitted = match search {
            Some(builder) => builder.fit(&Data::read(path, &Silent)?, &Silent)?,
            None => Builder::new().fit_tables(&truth.read_data(path, &Silent)?, &truth, &Silent)?,
        };
        let seconds = Seconds.of(started.elapsed().as_secs_f64());
        anyhow::ensure!(fitted.converged && fitted.exact, "{name}: EM fell short");
        let Fitted { net, arcs, bic, .. } = fitted;
        let test = Data::read_for(folder.join("alarm-test.csv.gz"), net.variables(), &Silent)?;
        let test = rows::score(&net, &test, Options::new())?.log_likelihood;
        let mut scores =
            [Decimals(0).of(bic).at_least(least[0]), Decimals(4).of(test).at_least(least[1])];
        for (peer, bic, test) in SEARCHES.into_iter().filter(|_| name == SEARCHED) {
            let [ours, on_test] = scores;
            scores = [ours.beside(bic, peer), on_test.beside(test, peer)];
        }
        let [ours, on_test] = scores;
        let cells = [
            Decimals(0).of(arcs as f64),
            ours,
            on_test,
            if is_timed && size == Size::Full { seconds.at_most(MAX_SECONDS) } else { seconds },
        ];
        table.push(name, cells);
        anyhow::Ok(())
    };
    row("true, full", "train", None, [-105_770.0, -10.460], false)?;
    row("true, 20% missing", "train-missing", None, [-93_090.0, -10.466], true)?;
    row(SEARCHED, "train", Some(Builder::new()), [-105_580.0, -10.468], true)?;
    if size == Size::Full {
        row(
            "learned, 20% missing",
            "train-missing",
            Some(Builder::new()),
            [-92_880.0, -10.475],
            false,
        )?;
        let bdeu = Builder::new().criterion(Criterion::Bdeu(1.0));
        row("learned by BDeu, full", "train", Some(bdeu), [-105_650.0, -10.466], false)?;
        let tree = Builder::new().search(Search::ChowLiu);
        row("Chow–Liu, full", "train", Some(tree.clone()), [-117_485.0, -11.786], false)?;
        row("Chow–Liu, 20% missing", "train-missing", Some(tree), [-101_020.0, -11.812], false)?;
    }
    Ok(table)
}

/// Hides known cells, fits to what is left, and counts the cells that come back right.
fn votes(workspace: &Workspace, size: Size) -> Result<Table> {
    let votes = Data::read(workspace.datasets().fetch("votes")?.join("votes.csv"), &Silent)?;
    let known = Vec::from_iter(votes.rows().flatten().copied());
    let (mut hidden, mut by_net, mut by_mode) = (0, 0, 0);
    for seed in 0..if size == Size::Full { 5 } else { 1 } {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let hide = |&cell: &u32| if random.random::<f64>() < HIDDEN_VOTES { UNKNOWN } else { cell };
        let left = Vec::from_iter(known.iter().map(hide));
        let data = Data::new(votes.variables().to_vec(), left.clone())?;
        let asked = Vec::from_iter((0..known.len()).filter(|&cell| left[cell] != known[cell]));
        hidden += asked.len();
        // A net without arcs fills each hole with its column's mode.
        for (builder, right) in
            [(Builder::new(), &mut by_net), (Builder::new().max_parents(0), &mut by_mode)]
        {
            let net = builder.fit(&data, &Silent)?.net;
            let filled = rows::impute(&net, &data, Fill::MostProbable, Options::new())?;
            let filled = Vec::from_iter(filled.rows().flatten().copied());
            *right += asked.iter().filter(|&&cell| filled[cell] == known[cell]).count();
        }
    }
    let [by_net, by_mode] = [by_net, by_mode].map(|right| right as f64 / hidden as f64);
    let fitted = Builder::new().fit(&votes, &Silent)?;
    let header = ["model", "arcs, on the table as it is", "hidden cells imputed rightly"];
    let mut table = Table::new("Bayes nets: votes, a tenth of the known cells hidden", header);
    table.push("each column's mode", [Cell::from(""), Fraction.of(by_mode).into()]);
    let by_net = Fraction.of(by_net).at_least(if size == Size::Full { 0.80 } else { 0.775 });
    table.push("learned net", [Decimals(0).of(fitted.arcs as f64), by_net]);
    Ok(table)
}
