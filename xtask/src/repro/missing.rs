//! The eight cases of learning a graphical model, as more and more cells go missing: directed or
//! not, structure known or learned, and data full (the first row) or not.

use anyhow::Result;
use sp_graphical::bayes_net::{self, Structure};
use sp_graphical::markov_net::{self, Cliques};
use sp_graphical::rows::{self, Options};
use sp_graphical::{Data, Net};
use sp_report::Chart;
use sp_tasks::sp_core::Silent;

use super::Size;
use super::markov::{emptied, nltcs};
use crate::table::Table;
use crate::table::Unit::Decimals;
use crate::workspace::Workspace;

const SHARES: [f64; 4] = [0.0, 0.1, 0.2, 0.4];
const QUICK_SHARES: [f64; 2] = [0.0, 0.1];
const QUICK_ROWS: usize = 500;

/// At full size and in a quick run, for each share, the least log-likelihood of the two cases.
type Floors = [&'static [[f64; 2]]; 2];
const ALARM: Floors = [
    &[[-10.46, -10.468], [-10.463, -10.47], [-10.47, -10.478], [-10.481, -10.58]],
    &[[-10.835, -11.36], [-10.88, -11.6]],
];
const NLTCS: Floors = [
    &[[-6.03, -6.002], [-6.033, -6.008], [-6.035, -6.03], [-6.041, -6.051]],
    &[[-6.156, -6.195], [-6.194, -6.245]],
];

/// A way to fit a net, by name.
type Case<'a> = (&'a str, &'a dyn Fn(&Data) -> sp_graphical::Result<Net>);

pub fn run(workspace: &Workspace, size: Size) -> Result<Vec<Table>> {
    let folder = workspace.datasets().fetch("bnlearn")?;
    let truth = Structure::of(&Net::load(folder.join("alarm.bif"))?)?;
    let read = |split| truth.read_data(folder.join(format!("alarm-{split}.csv.gz")), &Silent);
    let builder = bayes_net::Builder::new();
    let builder = if size == Size::Full { builder } else { builder.restarts(1) };
    let known = |data: &Data| Ok(builder.fit_tables(data, &truth, &Silent)?.net);
    let learned = |data: &Data| Ok(builder.fit(data, &Silent)?.net);
    let cases: [Case; 2] = [("true graph", &known), ("learned graph", &learned)];
    let bayes =
        curves("a Bayes net of alarm", [read("train")?, read("test")?], cases, ALARM, size)?;

    let builder = markov_net::Builder::new();
    let builder = if size == Size::Full { builder } else { builder.max_order(2).max_passes(30) };
    let known = |data: &Data| {
        let pairs = Cliques::all_pairs(data.variables().len());
        Ok(builder.clone().structure(pairs).fit(data, &Silent)?.net)
    };
    let learned = |data: &Data| Ok(builder.fit(data, &Silent)?.net);
    let cases: [Case; 2] = [("all pairs", &known), ("learned structure", &learned)];
    Ok(vec![bayes, curves("a Markov net of nltcs", nltcs(workspace)?, cases, NLTCS, size)?])
}

fn curves(
    what: &str,
    [train, test]: [Data; 2],
    cases: [Case; 2],
    floors: Floors,
    size: Size,
) -> Result<Table> {
    let (shares, rows) = match size {
        Size::Full => (&SHARES[..], train.len()),
        Size::Quick => (&QUICK_SHARES[..], QUICK_ROWS),
    };
    let kept = train.rows().step_by(train.len() / rows).flatten().copied().collect();
    let train = Data::new(train.variables().to_vec(), kept)?;
    let title = format!("Missing cells: test log-likelihood of {what}, from {} rows", train.len());
    let mut table = Table::new(&title, ["missing", cases[0].0, cases[1].0]);
    let mut found = [Vec::new(), Vec::new()];
    for (&share, floors) in shares.iter().zip(floors[usize::from(size == Size::Quick)]) {
        let (data, mut row) = (emptied(&train, share, 0)?, Vec::new());
        for (((name, fit), found), &least) in cases.iter().zip(&mut found).zip(floors) {
            eprintln!("missing: {what}, {name}, {share}");
            let score = rows::score(&fit(&data)?, &test, Options::new())?.log_likelihood;
            row.push(Decimals(4).of(score).at_least(least));
            found.push((100.0 * share, score));
        }
        table.push(&format!("{:.0}%", 100.0 * share), row);
    }
    let [known, learned] = found;
    let chart = Chart::new("missing cells, %", "test log-likelihood");
    table.plot(chart.line(cases[0].0, known).line(cases[1].0, learned));
    Ok(table)
}
