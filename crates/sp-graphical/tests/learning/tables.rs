//! Counting and EM.

use insta::assert_snapshot;
use sp_core::Silent;
use sp_graphical::bayes_net::{Builder, Criterion, Fitted, Prior, Structure};
use sp_graphical::{Data, Net, Variable};
use sp_io::Input;

use crate::common::*;

const DAYS: &str = "rain,jam\nno,no\nno,no\nno,yes\nyes,yes\n";

fn fit_like(builder: Builder, net: &Net, data: &Data) -> Fitted {
    builder.fit_tables(data, &Structure::of(net).unwrap(), &Silent).unwrap()
}

fn fit_days(builder: Builder) -> Fitted {
    builder.fit_tables(&table(DAYS), &Structure::from_arcs([("rain", "jam")]), &Silent).unwrap()
}

#[test]
fn counts_are_smoothed_by_the_prior() {
    for (builder, expected) in [
        (Builder::new(), [4.0 / 6.0, 2.0 / 6.0, 0.6, 0.4, 1.0 / 3.0, 2.0 / 3.0]),
        (Builder::new().prior(Prior::PerCell(0.0)), [0.75, 0.25, 2.0 / 3.0, 1.0 / 3.0, 0.0, 1.0]),
        (
            Builder::new().prior(Prior::PerTable(8.0)),
            [7.0 / 12.0, 5.0 / 12.0, 4.0 / 7.0, 3.0 / 7.0, 0.4, 0.6],
        ),
    ] {
        let net = fit_days(builder).net;
        net.scores().iter().zip(expected).for_each(|(log, p)| assert_near(log.exp(), p, 1e-12));
    }
}

#[test]
fn criteria_have_their_textbook_values() {
    let fitted = fit_days(Builder::new().criterion(Criterion::Bdeu(4.0)));
    assert_near(fitted.bic, (0.5_f64 * 0.5 * 0.25 * 0.25).ln() - 1.5 * 4_f64.ln(), 1e-12);
    // Each row predicted from those before it, with one imagined row in each of the four cells.
    assert_near(fitted.score, (1.0 / 4.0 * 2.0 / 5.0 * 1.0 / 6.0 * 1.0 / 7.0_f64).ln(), 1e-12);
}

#[test]
fn a_declared_state_that_is_never_seen_is_smoothed() {
    let sky = Variable::new("sky", ["clear", "rain", "snow"]);
    let known = Net::bayes(vec![sky], vec![vec![]], vec![vec![1.0, 0.0, 0.0]]).unwrap();
    let structure = Structure::of(&known).unwrap();
    let data = structure.read_data(Input::text("t", "sky\nrain\nrain\nclear\n"), &Silent).unwrap();
    assert_near(fit_like(Builder::new(), &known, &data).net.scores()[2].exp(), 1.0 / 6.0, 1e-12);
}

#[test]
fn em_never_lowers_the_likelihood() {
    for seed in 0..12 {
        let net = bayes_net(5, seed);
        let data = draws(&net, 120, |v| if seed % 2 == 1 && v == 0 { 1.0 } else { 0.4 });
        let prior = if seed % 3 == 0 { 1.0 } else { 0.0 };
        let fitted = fit_like(Builder::new().prior(Prior::PerCell(prior)).restarts(2), &net, &data);
        assert!(fitted.trace.len() > 3 && fitted.exact);
        assert!(fitted.trace.is_sorted_by(|a, b| *a <= b + 1e-12), "{seed}: {:?}", fitted.trace);
        let imagined = fitted.net.scores().iter().filter(|_| prior > 0.0).sum::<f64>() / 120.0;
        let expected = mean_log_likelihood(&fitted.net, &data) + imagined;
        assert_near(*fitted.trace.last().unwrap(), expected, 1e-9);
    }
}

#[test]
fn em_ends_where_brute_force_soft_counts_give_the_same_tables() {
    let truth = bayes_net(5, 3);
    let data = draws(&truth, 200, |_| 0.3);
    let Fitted { net, converged, .. } = fit_like(Builder::new().tolerance(1e-13), &truth, &data);
    let mut counts = vec![1.0; net.scores().len()];
    for row in data.rows() {
        let completions = completions(&net, row);
        let total: f64 = completions.iter().map(|(_, p)| p).sum();
        for (y, p) in completions {
            (0..5).for_each(|v| counts[net.graph().part(v, &y)] += p / total);
        }
    }
    for (v, variable) in net.variables().iter().enumerate() {
        let (table, states) = (net.graph().table(v), variable.states.len());
        for (row, logs) in
            counts[table.clone()].chunks(states).zip(net.scores()[table].chunks(states))
        {
            let total: f64 = row.iter().sum();
            row.iter()
                .zip(logs)
                .for_each(|(count, log)| assert_near(log.exp(), count / total, 1e-5));
        }
    }
    assert!(converged);
}

#[test]
fn a_hidden_column_does_not_stay_symmetric() {
    let two_states = |name| Variable::new(name, ["0", "1"]);
    let parents = [vec![], vec![0], vec![0], vec![0], vec![0]].to_vec();
    let tables = [vec![vec![0.5, 0.5]], vec![vec![0.9, 0.1, 0.1, 0.9]; 4]].concat();
    let truth =
        Net::bayes(["h", "a", "b", "c", "d"].map(two_states).to_vec(), parents, tables).unwrap();
    let data = draws(&truth, 1000, |v| f64::from(v == 0));
    let least = mean_log_likelihood(&truth, &data);
    assert!(fit_like(Builder::new(), &truth, &data).log_likelihood > least);
    let learned = Builder::new().fit(&data, &Silent).unwrap();
    assert!(
        learned.log_likelihood > least && learned.arcs == 4,
        "{:?}",
        crate::common::parents(&learned.net)
    );
}

#[test]
fn bad_structures_are_refused() {
    let names = Vec::from_iter((0..40).map(|v| format!("v{v}")));
    let wide = Data::new(variables(40), vec![0; 40]).unwrap();
    let errors = [
        Structure::from_arcs([("v0", "v1"), ("v1", "v2"), ("v2", "v0")]),
        Structure::from_arcs([("v1", "v1")]),
        Structure::from_arcs([("v1", "w")]),
        Structure::from_arcs(names[1..].iter().map(|name| (name, &names[0]))),
    ]
    .map(|arcs| Builder::new().fit_tables(&wide, &arcs, &Silent).unwrap_err().to_string());
    assert_snapshot!(errors.join("\n"));
}
