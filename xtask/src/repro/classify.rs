//! Classification: each learner with default options, and what pairs of labels add.

use anyhow::Result;
use sp_tasks::Training;
use sp_tasks::classify::{Classifier, ClassifierBuilder, Examples, Pairs, read_examples};
use sp_tasks::sp_core::Silent;
use sp_tasks::sp_learn::{Crf, Learner, Perceptron, Ssvm};

use super::Size;
use crate::table::Table;
use crate::table::Unit::{Fraction, Seconds};
use crate::workspace::Workspace;

const DIGITS_TARGET: f64 = 0.89;
const SCENE_TARGET: f64 = 0.65;

pub fn run(workspace: &Workspace, size: Size) -> Result<Vec<Table>> {
    let builder = Classifier::builder();
    let mut digits = Trials::new(workspace, "digits", "libsvm", "one of ten classes")?;
    let learners = [
        ("crf", Learner::from(Crf::new())),
        ("ssvm", Ssvm::new().into()),
        ("perceptron", Perceptron::new().into()),
    ];
    for (name, learner) in learners.clone() {
        digits.fit(name, builder, learner, DIGITS_TARGET)?;
    }
    digits.add("naive-bayes", &builder.fit_naive_bayes(&digits.train, &Silent)?, 0.0)?;

    let mut scene = Trials::new(workspace, "scene", "libsvm.gz", "a set of six labels")?;
    scene.fit("default: crf, all pairs", builder, Training::new(), SCENE_TARGET)?;
    if size == Size::Full {
        scene.fit("--allow-empty", builder.allow_empty(true), Training::new(), 0.0)?;
        scene.fit("--pairs tree", builder.pairs(Pairs::Tree), Training::new(), 0.0)?;
        scene.fit("--pairs none", builder.pairs(Pairs::None), Training::new(), 0.0)?;
        for (name, learner) in learners.into_iter().skip(1) {
            scene.fit(name, builder, learner, 0.0)?;
        }
        scene.add("naive-bayes", &builder.fit_naive_bayes(&scene.train, &Silent)?, 0.0)?;
    }
    Ok(vec![digits.table, scene.table])
}

/// A data set, and the results on it so far.
struct Trials {
    train: Examples,
    test: Examples,
    table: Table,
}

impl Trials {
    fn new(workspace: &Workspace, set: &str, ending: &str, about: &str) -> Result<Self> {
        let folder = workspace.datasets().fetch(set)?;
        let train = read_examples(folder.join(format!("train.{ending}")))?;
        let test = train.read_alike(folder.join(format!("test.{ending}")))?;
        let header = ["model", "test rows wholly right", "macro-F1", "training"];
        Ok(Self {
            train,
            test,
            table: Table::new(&format!("Classification: {set}, {about}"), header),
        })
    }

    fn fit<'a>(
        &mut self,
        name: &str,
        builder: ClassifierBuilder,
        training: impl Into<Training<'a>>,
        target: f64,
    ) -> Result<()> {
        eprintln!("classify: {name}");
        self.add(name, &builder.fit(&self.train, training)?, target)
    }

    fn add(&mut self, name: &str, classifier: &Classifier, target: f64) -> Result<()> {
        let scores = classifier.score(&self.test)?;
        let accuracy = Fraction.of(scores.accuracy());
        let accuracy = if target > 0.0 { accuracy.at_least(target) } else { accuracy };
        self.table.push(
            name,
            [accuracy, Fraction.of(scores.macro_f1()), Seconds.of(classifier.summary().seconds)],
        );
        Ok(())
    }
}
