//! Trains a classifier.

use std::time::Instant;

use sp_core::Progress;
use sp_io::{Result, counted};
use sp_oracles::choice::OneOfK;

use super::classifier::Sets;
use super::features::Scaling;
use super::job::{Job, held_out, lambdas};
use super::labels::{Labels, MAX_LABELS};
use super::model::{Gold, Shape, shared};
use super::{Classifier, Examples, Pairs, bayes};
use crate::training::{Record, Shard, Trained, Training};

/// Two gigabytes of them, of which a learner holds several copies.
const MAX_WEIGHTS: usize = 1 << 28;

/// The settings of training that are not the learner's.
#[derive(Debug, Clone, Copy, Default)]
#[must_use]
pub struct ClassifierBuilder<'a> {
    dev: Option<&'a Examples>,
    pairs: Pairs,
    allow_empty: bool,
    unscaled: bool,
}

/// The training rows' labels by number, and the features' scaling.
struct Prepared {
    labels: Labels,
    /// Of the shard's rows.
    gold: Vec<Gold<Vec<u32>>>,
    /// Of all rows: each set of labels, and the weight of those that have it.
    all_sets: Vec<(Vec<u32>, f64)>,
    indices: Option<[u32; 2]>,
    scaling: Scaling,
    shape: Shape,
    lambdas: Vec<f64>,
}

impl Classifier {
    /// The default settings.
    pub fn builder<'a>() -> ClassifierBuilder<'a> {
        ClassifierBuilder::default()
    }
}

impl<'a> ClassifierBuilder<'a> {
    /// Chooses λ and stops early on these rows, and not on folds of the training rows. See
    /// [`Examples::read_alike`].
    pub fn dev(self, dev: &'a Examples) -> Self {
        Self { dev: Some(dev), ..self }
    }

    /// Which pairs of labels get a weight.
    pub fn pairs(self, pairs: Pairs) -> Self {
        Self { pairs, ..self }
    }

    /// Whether a row may get no label, though every training row has one. With independent labels
    /// it always may.
    pub fn allow_empty(self, allow_empty: bool) -> Self {
        Self { allow_empty, ..self }
    }

    /// Whether features are centred and scaled, as they are by default.
    pub fn scale(self, scale: bool) -> Self {
        Self { unscaled: !scale, ..self }
    }

    /// Trains with a learner. [`Training::new`] chooses the CRF, which here is logistic regression.
    pub fn fit<'t>(
        &self,
        examples: &Examples,
        training: impl Into<Training<'t>>,
    ) -> Result<Classifier> {
        self.train(examples, training.into())
    }

    // Not generic, so that the learners are compiled here and not again by every caller.
    fn train(&self, examples: &Examples, training: Training) -> Result<Classifier> {
        let start = Instant::now();
        training.check()?;
        let shard = training.shard().within(examples.share.shard)?;
        let prepared = self.prepare(examples, shard, training.reporter())?;
        let Prepared { labels, gold, all_sets, scaling, shape, lambdas, .. } = &prepared;
        let rows = scaling.encode_all(&Vec::from_iter(shard.pick(&examples.rows)));
        let dev = self
            .dev
            .map(|dev| held_out(dev, examples, labels, scaling, training.reporter()))
            .transpose()?;
        let job = Job {
            training: &training,
            shape: *shape,
            constant: scaling.constant,
            rows: &rows,
            gold,
            lambdas,
            dev: dev.as_ref(),
        };

        let mut sets = None;
        let Trained { weights, mut record } = if examples.multi_label {
            let count = labels.names().len();
            let may_be_empty = self.allow_empty
                || self.pairs == Pairs::None
                || all_sets.iter().any(|set| set.0.is_empty());
            let sets =
                sets.insert(Sets::new(count, self.pairs.choose(count, all_sets)?, may_be_empty)?);
            job.fit(&sets.structure, Vec::clone, |gold, y| {
                let both = shared(gold, y);
                let either = gold.len() + y.len() - both;
                (either - both) as f64 / either.max(1) as f64
            })?
        } else {
            job.fit(&OneOfK::new(shape.labels), |set| set[0], |gold, y| f64::from(gold != y))?
        };
        record.set_seconds(start.elapsed().as_secs_f64());
        let has_probabilities = record.is_probabilistic();
        let (Prepared { labels, scaling, indices, .. }, layout) =
            (prepared, examples.layout.clone());
        let classifier = Classifier {
            layout,
            scaling,
            indices,
            labels,
            sets,
            weights,
            record,
            has_probabilities,
        };
        // Only a model can tell from their labels that sparse rows are numbered otherwise.
        self.dev.map_or(Ok(()), |dev| classifier.check_numbering(dev))?;
        Ok(classifier)
    }

    /// Counts a naive Bayes model. It has no pairs of labels, and nothing to choose on held-out rows.
    pub fn fit_naive_bayes(
        &self,
        examples: &Examples,
        progress: &dyn Progress,
    ) -> Result<Classifier> {
        let start = Instant::now();
        // Its predictions do not depend on the scale, and scaling drops the features that have none.
        let Prepared { labels, gold, scaling, shape, indices, .. } = self.scale(true).prepare(
            examples,
            Shard::WHOLE.within(examples.share.shard)?,
            progress,
        )?;
        let weights = bayes::fit(examples, &gold, &scaling, shape);
        let sets = examples.multi_label.then(|| Sets::new(shape.labels, Some(Vec::new()), true));
        let mut record = Record::counted("naive-bayes", weights.len(), gold.len());
        record.set_seconds(start.elapsed().as_secs_f64());
        let (layout, sets) = (examples.layout.clone(), sets.transpose()?);
        Ok(Classifier {
            layout,
            scaling,
            indices,
            labels,
            sets,
            weights,
            record,
            has_probabilities: true,
        })
    }

    fn prepare(
        &self,
        examples: &Examples,
        shard: Shard,
        progress: &dyn Progress,
    ) -> Result<Prepared> {
        examples.warnings.iter().for_each(|warning| progress.warn(warning));
        let survey = examples.survey();
        let sets = survey.sets();
        let labels =
            Labels::of_sets(&sets, examples.case).map_err(|error| examples.placed(error))?;
        examples.check_unread(labels.names())?;
        let (count, rows) = (labels.names().len(), survey.rows);
        let refuse = |message: String, help: &str| Err(examples.error(message).with_help(help));
        let of_labels = "check that the labels are classes, and not measurements or names of rows";
        if count == 0 {
            let help = "give a table with a header, or lines of `LABEL INDEX:VALUE INDEX:VALUE …`";
            return refuse("there is no labelled row to train on".into(), help);
        } else if count == 1 && !examples.multi_label {
            return refuse(
                "every row has the same label".into(),
                "give rows of two classes or more",
            );
        } else if count > MAX_LABELS {
            return refuse(
                format!("there are {count} labels, and the limit is {MAX_LABELS}"),
                of_labels,
            );
        } else if count > 20 && 2 * count > rows && !examples.multi_label {
            progress.warn(&format!("{rows} rows have {count} different labels; {of_labels}"));
        }

        let scaling = Scaling::fit(&survey, !self.unscaled);
        let shape = Shape::new(count, &scaling);
        if scaling.features.is_empty() {
            let help = "check that it has columns besides the labels, or pairs of index and value";
            return refuse("no feature tells the rows apart".into(), help);
        } else if shape.first_pair() > MAX_WEIGHTS {
            let (features, labels) = (scaling.features.len(), counted(count, "label"));
            let message =
                format!("{features} features and {labels} need over {MAX_WEIGHTS} weights");
            return refuse(message, "leave out rare features or labels");
        }
        let number = |set: &[String]| labels.set(set).expect("all labels were added");
        let weights = Vec::from_iter(examples.weights());
        let gold = shard.pick(&examples.labels).zip(shard.pick(&weights));
        let gold = gold.map(|(set, &weight)| Gold { answer: number(set), weight }).collect();
        let all_sets = sets.iter().map(|&(set, rows)| (number(set), rows)).collect();
        let indices = survey.indices();
        Ok(Prepared { gold, all_sets, indices, labels, scaling, shape, lambdas: lambdas(rows) })
    }
}
