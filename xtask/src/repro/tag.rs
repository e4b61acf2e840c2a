//! Sequence labelling: the optima that other tools have found, and accuracy with default options.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result};
use sp_tasks::sp_core::Silent;
use sp_tasks::sp_learn::{Crf, Perceptron, Ssvm, SsvmSolver};
use sp_tasks::tag::{Scores, Sentence, Tagger, Template, read_sentences};
use sp_tasks::{Encoding, Input, Training};

use super::Size;
use crate::table::Unit::{Decimals, Fraction};
use crate::table::{Cell, Table};
use crate::workspace::Workspace;

/// A quick run trains on one word of `ocr` in so many.
const QUICK_STRIDE: usize = 25;
/// By what share our CRF's objective may differ from CRFsuite's.
pub const CRF_TOLERANCE: f64 = 2e-4;
/// CRFsuite's summed objective on `conll2000` at c2 = 1.
const CHUNKING_OPTIMUM: f64 = 12887.223;
const CHUNKING_F1: f64 = 0.935;
const SPANISH_F1: f64 = 0.81;
/// Each solver, and how near the optimum it must end.
const SOLVERS: [(&str, SsvmSolver, f64); 4] = [
    ("Frank–Wolfe", SsvmSolver::FrankWolfe, 1e-3),
    ("cutting planes, n-slack", SsvmSolver::CuttingPlane, 1e-2),
    ("cutting planes, 1-slack", SsvmSolver::OneSlack, 1e-2),
    ("subgradient", SsvmSolver::Subgradient, 0.05),
];
const MOST_FRANK_WOLFE_CALLS: f64 = 70.0;

/// What is known of `ocr` with all pairs, and required of `ud-english-atis`, at one size.
struct Targets {
    /// CRFsuite's summed objective at c2 = 1.
    crf_optimum: f64,
    ssvm_lambda: f64,
    /// Certified by another implementation: a Frank–Wolfe prototype, and dlib for the subset.
    ssvm_optimum: RangeInclusive<f64>,
    atis_training: &'static str,
    /// Around what the learners reach. Far more would mean that they see the gold's other columns.
    accuracy: RangeInclusive<f64>,
    hmm_accuracy: RangeInclusive<f64>,
}

const FULL: Targets = Targets {
    crf_optimum: 17636.785,
    ssvm_lambda: 0.01,
    ssvm_optimum: 3.70107..=3.70129,
    atis_training: "en_atis-ud-train.conllu",
    accuracy: 0.98..=0.995,
    hmm_accuracy: 0.97..=0.99,
};
const QUICK: Targets = Targets {
    crf_optimum: 1040.426,
    ssvm_lambda: 1.0,
    ssvm_optimum: 6.95968..=6.95970,
    atis_training: "en_atis-ud-dev.conllu",
    accuracy: 0.965..=0.99,
    hmm_accuracy: 0.95..=0.98,
};

pub fn run(workspace: &Workspace, size: Size) -> Result<Vec<Table>> {
    let (targets, stride) = if size == Size::Full { (FULL, 1) } else { (QUICK, QUICK_STRIDE) };
    let store = workspace.datasets();
    let read = |set, files, encoding| Splits::read(&store.fetch(set)?, files, encoding, stride);
    let utf8 = Encoding::default();
    let ocr = read("ocr", ["train.crfsuite.gz", "test.crfsuite.gz"], utf8)?;

    let mut crf = Table::new(
        "Tagging: the CRF at λ = 2/n, within 0.02% of CRFsuite's optimum",
        ["set", "n × objective", "weights", "passes", "test accuracy or F1"],
    );
    eprintln!("tag: the CRF on ocr");
    let tagger = Tagger::builder().all_pairs(true).fit(&ocr.train, ocr.crfsuites_crf())?;
    let accuracy = Fraction.of(score(&tagger, &ocr.test)?.accuracy());
    crf.push("ocr, all pairs", crf_row(&tagger, targets.crf_optimum, accuracy.into()));

    let mut defaults = Table::new(
        "Tagging: built-in features and default options",
        ["set and learner", "test accuracy or F1"],
    );
    if size == Size::Full {
        eprintln!("tag: the CRF on conll2000");
        let chunks = read("conll2000", ["train.txt", "test.txt"], utf8)?;
        let template = Template::read(store.fetch("conll2000")?.join("template.txt"))?;
        let tagger =
            Tagger::builder().template(template).fit(&chunks.train, chunks.crfsuites_crf())?;
        let f1 = Fraction.of(score(&tagger, &chunks.test)?.spans().f1()).at_least(CHUNKING_F1);
        crf.push("conll2000, its template", crf_row(&tagger, CHUNKING_OPTIMUM, f1.into()));

        eprintln!("tag: conll2002-es");
        let names = read("conll2002-es", ["esp.train", "esp.testb"], "latin1".parse()?)?;
        let tagger = Tagger::builder().fit(&names.train, Training::new())?;
        let f1 = score(&tagger, &names.test)?.spans().f1();
        defaults.push("conll2002-es", [Fraction.of(f1).at_least(SPANISH_F1)]);
    }
    each_learner(&store.fetch("ud-english-atis")?, &targets, &mut defaults)?;
    Ok(vec![crf, each_solver(&ocr, &targets)?, defaults])
}

fn crf_row(tagger: &Tagger, optimum: f64, score: Cell) -> [Cell; 4] {
    let summary = tagger.summary();
    let summed = Decimals(3).of(summary.examples as f64 * summary.objective);
    let count = |count: usize| Cell::Text(count.to_string());
    [
        summed.near(optimum, CRF_TOLERANCE).into(),
        count(summary.weights),
        count(summary.passes),
        score,
    ]
}

fn each_solver(ocr: &Splits, targets: &Targets) -> Result<Table> {
    let (lambda, (lowest, highest)) =
        (targets.ssvm_lambda, targets.ssvm_optimum.clone().into_inner());
    let mut table = Table::new(
        &format!("Tagging: the structured SVM on ocr, all pairs, at λ = {lambda}"),
        ["solver", "objective", "lower bound", "gap", "oracle calls an example", "test accuracy"],
    );
    for (name, solver, tolerance) in SOLVERS {
        eprintln!("tag: {name} on ocr");
        let ssvm = Ssvm::new().solver(solver).lambda(lambda).tolerance(tolerance);
        let tagger = Tagger::builder().all_pairs(true).fit(&ocr.train, ssvm)?;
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
        table.push(name, [objective.into(), bound, gap, calls.into(), accuracy.into()]);
    }
    Ok(table)
}

fn each_learner(set: &Path, targets: &Targets, table: &mut Table) -> Result<()> {
    eprintln!("tag: ud-english-atis");
    let (builder, train) = (Tagger::builder(), set.join(targets.atis_training));
    let test = read_sentences(set.join("en_atis-ud-test.conllu"))?;
    for (name, tagger, range) in [
        ("CRF", builder.fit(&train, Crf::new())?, &targets.accuracy),
        ("structured SVM", builder.fit(&train, Ssvm::new())?, &targets.accuracy),
        ("perceptron", builder.fit(&train, Perceptron::new())?, &targets.accuracy),
        ("HMM", builder.fit_hmm(&train, &Silent)?, &targets.hmm_accuracy),
    ] {
        let accuracy = Fraction.of(score(&tagger, &test)?.accuracy()).within(range.clone());
        table.push(&format!("ud-english-atis, {name}"), [accuracy]);
    }
    Ok(())
}

struct Splits {
    train: Vec<Sentence>,
    test: Vec<Sentence>,
}

impl Splits {
    /// Keeps every `stride`-th training sentence.
    fn read(set: &Path, files: [&str; 2], encoding: Encoding, stride: usize) -> Result<Self> {
        let [train, test] =
            files.map(|name| read_sentences(Input::from(set.join(name)).encoding(encoding)));
        Ok(Self { train: train?.into_iter().step_by(stride).collect(), test: test? })
    }

    /// CRFsuite adds ‖w‖² to the sum of the losses, where we add λ/2 ‖w‖² to their mean.
    fn crfsuites_crf(&self) -> Crf {
        Crf::new().lambda(2.0 / self.train.len() as f64)
    }
}

fn score(tagger: &Tagger, test: &[Sentence]) -> Result<Scores> {
    let mut scores = Scores::default();
    for (sentence, predicted) in test.iter().zip(tagger.tag_all(test)?) {
        scores.add(&Vec::from_iter(sentence.labels()), &predicted);
    }
    Ok(scores)
}
