//! Word alignment: what each group of features adds, in the manner of Taskar, Lacoste-Julien and
//! Klein (2005), and what the default options and each learner reach.

use std::iter::once;

use anyhow::{Context, Result};
use sp_tasks::Training;
use sp_tasks::align::{Aligner, AlignerBuilder, FeatureGroup, Pairs, Scores, read_pairs};
use sp_tasks::sp_learn::{Crf, Learner, Perceptron, Ssvm};

use super::Size;
use crate::table::Table;
use crate::table::Unit::Fraction;
use crate::workspace::Workspace;

/// A data set, and the test AERs that it must reach.
pub struct Set {
    pub name: &'static str,
    /// With gold links and default options.
    pub target_aer: f64,
    /// From the corpus alone. These are eflomal's figures, which needs no links either.
    unlabelled_aer: f64,
}

pub const SETS: &[Set] = &[
    Set { name: "hansards", target_aer: 0.06, unlabelled_aer: 0.072 },
    Set { name: "xlwa-en-it", target_aer: 0.23, unlabelled_aer: 0.286 },
    Set { name: "xlwa-en-hu", target_aer: 0.34, unlabelled_aer: 0.437 },
];
const QUICK_SET: &str = "xlwa-en-it";
/// By how much more features may raise the AER. It is about the width of a 95% interval on a few
/// hundred test pairs.
const NOISE: f64 = 0.02;
/// By how much any one learner may miss the target of the default options.
const LEARNER_ALLOWANCE: f64 = 0.005;

pub fn run(workspace: &Workspace, size: Size) -> Result<Vec<Table>> {
    let splits = read_sets(workspace, size)?;
    Ok(vec![features_in_turn(&splits)?, default_options(&splits)?])
}

pub fn each_learner(workspace: &Workspace, size: Size) -> Result<Vec<Table>> {
    let splits = read_sets(workspace, size)?;
    let mut table = Table::new(
        "Alignment: test AER by each learner, with otherwise default options",
        once("learner").chain(splits.iter().map(|splits| splits.set.name)),
    );
    let learners: [(&str, Learner); 3] = [
        ("perceptron", Perceptron::new().into()),
        ("CRF", Crf::new().into()),
        ("structured SVM", Ssvm::new().into()),
    ];
    for (name, learner) in learners {
        eprintln!("align: {name}");
        let aer = |splits: &Splits| {
            let aligner = splits.builder.fit(&splits.train, learner.clone())?;
            let limit = splits.set.target_aer + LEARNER_ALLOWANCE;
            Ok(Fraction.of(splits.test(&aligner)?.aer()).at_most(limit))
        };
        table.push(name, splits.iter().map(aer).collect::<Result<Vec<_>>>()?);
    }
    Ok(vec![table])
}

fn read_sets(workspace: &Workspace, size: Size) -> Result<Vec<Splits>> {
    let sets = SETS.iter().filter(|set| size == Size::Full || set.name == QUICK_SET);
    sets.map(|set| Splits::read(workspace, set)).collect()
}

fn features_in_turn(splits: &[Splits]) -> Result<Table> {
    let mut table = Table::new(
        "Alignment: test AER of a one-to-one matching, as features are added",
        once("features").chain(splits.iter().map(|splits| splits.set.name)),
    );
    let mut groups = Vec::new();
    let mut limits = vec![f64::INFINITY; splits.len()];
    // No set comes with a dictionary.
    for &group in FeatureGroup::ALL.iter().filter(|&&group| group != FeatureGroup::Dictionary) {
        let label = if groups.is_empty() { group.to_string() } else { format!("+ {group}") };
        eprintln!("align: {label}");
        groups.push(group);
        let mut row = Vec::new();
        for (splits, limit) in splits.iter().zip(&mut limits) {
            let builder = splits.builder.clone().features(&groups).max_fertility(1);
            let aer = splits.score(&builder, &splits.train)?.aer();
            row.push(Fraction.of(aer).at_most(*limit));
            *limit = limit.min(aer + NOISE);
        }
        table.push(&label, row);
    }
    Ok(table)
}

fn default_options(splits: &[Splits]) -> Result<Table> {
    let mut table = Table::new(
        "Alignment: default options, where a word may take several links",
        ["set", "test AER", "precision", "recall", "test AER from the corpus alone"],
    );
    for splits @ Splits { set, builder, train, .. } in splits {
        eprintln!("align: default options on {}", set.name);
        let scores = splits.score(builder, train)?;
        let unlabelled = splits.score(builder, &Pairs::new(train.pairs().to_vec())?)?;
        table.push(
            set.name,
            [
                Fraction.of(scores.aer()).at_most(set.target_aer),
                Fraction.of(scores.precision()),
                Fraction.of(scores.recall()),
                Fraction.of(unlabelled.aer()).at_most(set.unlabelled_aer),
            ],
        );
    }
    Ok(table)
}

/// A set's gold pairs, and the default settings with its corpus.
struct Splits {
    set: &'static Set,
    train: Pairs,
    test: Pairs,
    builder: AlignerBuilder,
}

impl Splits {
    fn read(workspace: &Workspace, set: &'static Set) -> Result<Self> {
        let folder = workspace.datasets().fetch(set.name)?;
        let file = |name: &str| folder.join(name);
        Ok(Self {
            set,
            train: read_pairs(file("train.txt"))?.with_links(file("train.links"))?,
            test: read_pairs(file("test.txt"))?.with_links(file("test.links"))?,
            builder: Aligner::builder().corpus(file("parallel.txt.gz")).corpus(file("test.txt")),
        })
    }

    /// Trains on `train` with the learners that `sp align train` chooses from, and scores the test.
    fn score(&self, builder: &AlignerBuilder, train: &Pairs) -> Result<Scores> {
        self.test(&builder.fit(train, Training::new())?)
    }

    fn test(&self, aligner: &Aligner) -> Result<Scores> {
        let gold = self.test.links().context("the test pairs have no links")?;
        let mut scores = Scores::default();
        for (gold, predicted) in gold.iter().zip(aligner.align_pairs(self.test.pairs())?) {
            scores.add(gold, &predicted.iter().map(|scored| scored.link).collect::<Vec<_>>());
        }
        Ok(scores)
    }
}
