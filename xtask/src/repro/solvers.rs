//! The structured SVM's solvers on OCR: where each ends, and how fast its gap closes.

use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use sp_report::Chart;
use sp_tasks::Training;
use sp_tasks::sp_learn::{Ssvm, SsvmSolver, Step};
use sp_tasks::tag::Tagger;

use super::Size;
use super::tag::{Splits, score};
use crate::table::Unit::{Decimals, Fraction, Seconds};
use crate::table::{Cell, Table};
use crate::workspace::Workspace;

/// Each solver, and how near the optimum it must end.
const SOLVERS: [(&str, SsvmSolver, f64); 4] = [
    ("Frank–Wolfe", SsvmSolver::FrankWolfe, 1e-3),
    ("cutting planes, n-slack", SsvmSolver::CuttingPlane, 1e-2),
    ("cutting planes, 1-slack", SsvmSolver::OneSlack, 1e-2),
    ("subgradient", SsvmSolver::Subgradient, 0.05),
];
const MOST_FRANK_WOLFE_CALLS: f64 = 70.0;

/// λ, and the optimum as another implementation certified it: a Frank–Wolfe prototype on all the
/// words, and dlib on the subset.
const FULL: (f64, RangeInclusive<f64>) = (0.01, 3.70107..=3.70129);
const QUICK: (f64, RangeInclusive<f64>) = (1.0, 6.95968..=6.95970);

pub fn run(workspace: &Workspace, size: Size) -> Result<Vec<Table>> {
    let ocr = Splits::ocr(workspace, size)?;
    let (lambda, optimum) = if size == Size::Full { FULL } else { QUICK };
    let (lowest, highest) = optimum.into_inner();
    let mut table = Table::new(
        &format!("Solvers: the structured SVM on ocr, all pairs, at λ = {lambda}"),
        [
            "solver",
            "objective",
            "lower bound",
            "gap",
            "oracle calls an example",
            "time",
            "test accuracy",
        ],
    );
    let [mut by_pass, mut by_time] =
        ["passes", "seconds"].map(|x| Chart::new(x, "gap").log_x().log_y());
    for (name, solver, tolerance) in SOLVERS {
        eprintln!("solvers: {name}");
        let ssvm = Ssvm::new().solver(solver).lambda(lambda).tolerance(tolerance);
        let tagger =
            Tagger::builder().all_pairs(true).fit(&ocr.train, Training::from(ssvm).trace())?;
        let summary = tagger.summary();
        let [bound, gap]: [Cell; 2] = if solver == SsvmSolver::Subgradient {
            ["none".into(), "none".into()]
        } else {
            let bound = summary.lower_bound.with_context(|| format!("{name} gave no bound"))?;
            let gap = Decimals(5).of(summary.objective - bound).at_most(tolerance);
            [Decimals(5).of(bound).at_most(highest).into(), gap.into()]
        };
        let mut calls = Decimals(1).of(summary.oracle_calls as f64 / summary.examples as f64);
        if solver == SsvmSolver::FrankWolfe {
            calls = calls.at_most(MOST_FRANK_WOLFE_CALLS);
        }
        let objective = Decimals(5).of(summary.objective).within(lowest..=highest + tolerance);
        let accuracy = Fraction.of(score(&tagger, &ocr.test)?.accuracy());
        let time = Seconds.of(summary.history.last().map_or(0.0, |step| step.seconds));
        table
            .push(name, [objective.into(), bound, gap, calls.into(), time.into(), accuracy.into()]);

        // The subgradient has no bound of its own, so its gap is to the known optimum.
        let gaps = |x: fn(&Step) -> f64| {
            let gap = |step: &Step| Some(step.objective? - step.lower_bound.unwrap_or(lowest));
            Vec::from_iter(summary.history.iter().filter_map(|step| Some((x(step), gap(step)?))))
        };
        by_pass = by_pass.line(name, gaps(|step| step.passes as f64));
        by_time = by_time.line(name, gaps(|step| step.seconds));
    }
    table.plot(by_pass);
    table.plot(by_time);
    Ok(vec![table])
}
