//! Chooses the settings that the user left open, by cross-validation on the gold links.
//!
//! One setting at a time, from a start that suits most pairs of languages: a full grid would cost
//! several times more, and a hundred sentences cannot tell its cells apart.

use rayon::prelude::*;
use sp_core::{Factored, MissedAndWrong, Progress, Result};
use sp_learn::{Fit, Fold, Job, Learner, folds};

use super::features::PairFeatures;
use super::model::Parts;
use super::{GoldLinks, Link, Scores};

const FOLDS: usize = 4;
/// Folds are used until this many pairs have been held out.
const ENOUGH_HELD_OUT: usize = 400;
/// Each list starts with the value that is tried first, and kept in a tie.
pub(super) const FERTILITIES: [usize; 4] = [3, 1, 2, 4];
const MISSED_PRICES: [f64; 3] = [2.0, 1.25, 3.0];
/// From large to small, since each run starts from the one before.
const LAMBDAS: [f64; 4] = [0.5, 0.15, 0.05, 0.015];

/// The settings of one training run.
#[derive(Debug, Clone)]
pub(super) struct Settings {
    pub learner: Learner,
    pub max_fertility: usize,
    /// The price of a missed sure link, where a wrong link costs 1.
    pub missed_price: f64,
}

/// The values that each setting may take. None of the lists is empty.
pub(super) struct Choices {
    pub learners: Vec<Learner>,
    pub max_fertility: Option<usize>,
    pub missed_price: Option<f64>,
}

/// The training pairs.
pub(super) struct Labelled<'a> {
    pub features: &'a [PairFeatures],
    pub gold: &'a [GoldLinks],
    pub link_dim: usize,
}

impl Labelled<'_> {
    /// Trains along [`LAMBDAS`] on some of the pairs, or once if λ is settled.
    pub fn train(
        &self,
        settings: &Settings,
        pairs: impl IntoIterator<Item = usize>,
        progress: &dyn Progress,
    ) -> Result<Vec<(Learner, Fit)>> {
        let parts = Parts::new(self.link_dim, settings.max_fertility);
        let example = |pair: usize| {
            let instance = parts.instance(&self.features[pair])?;
            let gold = instance.mark(&self.gold[pair])?;
            Ok((instance, gold))
        };
        let examples = pairs.into_iter().map(example).collect::<Result<Vec<_>>>()?;
        let model =
            Factored { features: parts, loss: MissedAndWrong::new(settings.missed_price, 1.0) };
        settings.learner.path(&Job::new(&model, &examples).progress(progress), &LAMBDAS)
    }

    /// The best settings, with their held-out AER unless there was nothing to choose or to hold out.
    pub fn select(
        &self,
        choices: &Choices,
        progress: &dyn Progress,
    ) -> Result<(Settings, Option<f64>)> {
        let fertilities = choices.max_fertility.map_or(FERTILITIES.to_vec(), |given| vec![given]);
        let prices = choices.missed_price.map_or(MISSED_PRICES.to_vec(), |given| vec![given]);
        let start = Settings {
            learner: choices.learners[0].clone(),
            max_fertility: fertilities[0],
            missed_price: prices[0],
        };
        let mut folds = folds(self.gold.len(), FOLDS, start.learner.seed());
        if folds.is_empty() {
            return Ok((start, None));
        }
        folds.truncate(ENOUGH_HELD_OUT.div_ceil(folds[0].held_out.len()));
        let trials = choices.learners.len() + fertilities.len() + prices.len() - 2;
        progress.stage("cross-validation", Some(trials as u64));

        let validate = |settings: Settings| {
            let result = self.validate(settings, &folds);
            progress.advance(1);
            result
        };
        let better = |best: (Settings, f64), others: Vec<Settings>| {
            let results = others.into_par_iter().map(validate).collect::<Result<Vec<_>>>()?;
            Result::<_>::Ok(
                results
                    .into_iter()
                    .fold(best, |best, next| if next.1 < best.1 { next } else { best }),
            )
        };
        let best = validate(start)?;
        let others = fertilities[1..]
            .iter()
            .map(|&max_fertility| Settings { max_fertility, ..best.0.clone() })
            .collect();
        let best = better(best, others)?;
        let others = prices[1..]
            .iter()
            .map(|&missed_price| Settings { missed_price, ..best.0.clone() })
            .collect();
        let best = better(best, others)?;
        let others = choices.learners[1..]
            .iter()
            .map(|learner| Settings { learner: learner.clone(), ..best.0.clone() })
            .collect();
        let (settings, aer) = better(best, others)?;
        Ok((settings, Some(aer)))
    }

    /// The settings with their best λ, and the held-out AER there.
    fn validate(&self, settings: Settings, folds: &[Fold]) -> Result<(Settings, f64)> {
        let rough = Settings { learner: settings.learner.rough(), ..settings.clone() };
        let parts = Parts::new(self.link_dim, settings.max_fertility);
        let score_fold = |fold: &Fold| {
            let path = self.train(&rough, fold.training.iter().copied(), &sp_core::Silent)?;
            let mut scores = vec![Scores::default(); path.len()];
            for &pair in &fold.held_out {
                let instance = parts.instance(&self.features[pair])?;
                for (scores, (_, fit)) in scores.iter_mut().zip(&path) {
                    let decoded = parts.decode(&fit.weights, &instance)?;
                    let links: Vec<Link> = decoded.iter().map(|scored| scored.link).collect();
                    scores.add(&self.gold[pair], &links);
                }
            }
            Ok(path.iter().map(|(learner, _)| learner.lambda()).zip(scores).collect::<Vec<_>>())
        };
        let mut by_fold = folds.par_iter().map(score_fold).collect::<Result<Vec<_>>>()?;
        let mut pooled = by_fold.remove(0);
        for fold in by_fold {
            pooled
                .iter_mut()
                .zip(fold)
                .for_each(|((_, pooled), (_, scores))| pooled.merge(&scores));
        }
        let best = pooled.iter().min_by(|a, b| a.1.aer().total_cmp(&b.1.aer()));
        let (lambda, scores) = best.expect("a path has at least one run");
        let learner =
            lambda.map_or(settings.learner.clone(), |lambda| settings.learner.with_lambda(lambda));
        Ok((Settings { learner, ..settings }, scores.aer()))
    }
}
