//! Compiles the problems, and hands them to the learners with the defaults that suit them.

use std::marker::PhantomData;
use std::time::Instant;

use rayon::prelude::*;
use serde_json::json;
use sp_core::{Example, Model, Weights};
use sp_io::{Error, ModelFile, Result};
use sp_learn::{Checkpoint, Crf, CrfSolver, Learner, Perceptron, Perturbed, Ssvm};

use super::model::{Instance, Linear, linear};
use super::oracle::{OracleCounts, Purpose, Solver};
use super::space::Space;
use super::survey::Survey;
use super::task::Kind;
use super::{Examples, MAX_NUMBERS, Predictor, PredictorBuilder, Task};
use crate::training::{Journal, Plan, Shard, Trained, Training};

/// The values of λ × examples that are tried. A single example gets the middle one.
const PENALTIES: [f64; 7] = [100.0, 10.0, 1.0, 0.1, 0.01, 1e-3, 1e-4];
/// The CRF's λ for a single graph with approximate sums. With less, it balances the labels so finely
/// for that graph that one of them often takes all nodes of a new one.
const WIDE_GRAPH_LAMBDA: f64 = 1.0;
/// With few weights, the perceptron goes on gaining long after its usual cap.
const PERCEPTRON_PASSES: usize = 100;

type Compiled<'s, T> = Example<Linear<'s, <T as Kind<<T as Task>::Answer>>::Solver>>;

impl<T: Task> PredictorBuilder<'_, T> {
    pub(super) fn train(&self, examples: &Examples<T>, training: Training) -> Result<Predictor<T>> {
        let start = Instant::now();
        training.check()?;
        let survey = examples.survey();
        let space = self.space(examples, &survey)?;
        let mut compiled = self.compile(examples, training.shard(), &space)?;
        let dev = self.dev.map(|dev| self.compile(dev, Shard::WHOLE, &space)).transpose()?;
        let anywhere =
            |here: bool| training.team().total([f64::from(here)]).map(|sum| sum != [0.0]);
        if !anywhere(compiled.iter().any(|(_, gold)| gold.stake != 0.0))? {
            let error = Error::new(format!("no problem has any `{}` to learn from", T::ANSWER));
            return Err(
                examples.in_file(error.with_help("give some answers, with loss weights above 0"))
            );
        }

        let mut learners: [Learner; _] = [
            Ssvm::new().into(),
            Crf::new().into(),
            Perceptron::new().max_passes(PERCEPTRON_PASSES).into(),
            Perturbed::new().into(),
        ];
        learners
            .swap(0, usize::from(anywhere(compiled.iter().any(|(_, gold)| gold.marks.is_some()))?));
        let mut journal = Journal::open(&training)?;
        let is_open =
            |(x, gold): &Compiled<T>| gold.marks.is_some() && x.solver.rough_sums().is_some();
        // A run that is resumed goes on with the golds that it began with.
        let completed = json!("completed golds");
        let began_without = journal.solver().is_some() && journal.stage(&completed)?.is_none();
        if !began_without && anywhere(compiled.par_iter().any(is_open))? {
            let seed = training.learner(&learners).seed();
            T::complete(&mut compiled, &space, survey.prices.get(), &training, seed)?;
            journal.keep_stage(completed, &ModelFile::new(T::NAME, &())?)?;
        }
        let (mut sums, mut is_reweighted) = (None, false);
        if let Learner::Crf(_) = training.learner(&learners) {
            sums = compiled.par_iter().find_map_first(|(x, _)| x.solver.rough_sums());
            is_reweighted = anywhere(sums.is_some())? && T::Solver::SUMS_BY_SWEEPS;
            let began_by_sgd = journal.solver().is_some_and(|saved| saved.solver == "sgd");
            let lbfgs = Crf::new().solver(CrfSolver::Lbfgs);
            let crf = match is_reweighted {
                true if began_by_sgd => lbfgs.solver(CrfSolver::Sgd),
                true => lbfgs.relative_tolerance(0.01),
                false => lbfgs,
            };
            learners[..2].fill(crf.into());
        }
        let has_margin = matches!(training.learner(&learners), Learner::Ssvm(_));
        if !has_margin && (survey.has_loss_weights || self.settings.missed_price != 1.0) {
            let text =
                "only ssvm trains on the prices of mistakes; here they just help to choose lambda";
            training.reporter().warn(text);
        }

        let mut lambdas = lambdas(&survey, has_margin).to_vec();
        let began_at = journal.solver().and_then(Checkpoint::lambda);
        let is_alone = survey.problems == 1 && dev.is_none();
        // A run that is resumed keeps its λ.
        if is_reweighted && is_alone && began_at != Some(lambdas[lambdas.len() / 2]) {
            lambdas = vec![WIDE_GRAPH_LAMBDA];
        }
        let model = linear(&space);
        let plan = Plan {
            model: &model,
            examples: &compiled,
            dev: dev.as_deref(),
            learners: &learners,
            lambdas: &lambdas,
            error: &|weights, held_out| error(&model, weights, held_out),
        };
        let Trained { weights, mut record } = training.fit_in(&journal, plan)?;
        let scores = |x: &Instance<T::Solver>| x.scores(&space, &weights);
        let gains = |(x, _): &Compiled<T>| scores(x).iter().any(|&score| score > 0.0);
        if record.summary().converged && !anywhere(compiled.par_iter().any(gains))? {
            T::check_idle_model(&survey, &self.settings)
                .map_err(|error| examples.in_file(error))?;
        }
        let mut oracles = OracleCounts::default();
        oracles.extend(
            compiled.par_iter().map(|(x, _)| x.solver.oracle(&scores(x))).collect::<Vec<_>>(),
        );
        let oracles =
            format!("{oracles}{}", sums.map_or(String::new(), |by| format!("; sums by {by}")));
        record.set_seconds(start.elapsed().as_secs_f64());
        drop((compiled, dev));
        let (allows_new_features, task) = (self.settings.allows_new_features, PhantomData);
        Ok(Predictor { space, weights, record, oracles, is_reweighted, allows_new_features, task })
    }

    pub(super) fn space(&self, examples: &Examples<T>, survey: &Survey) -> Result<Space> {
        if !(1e-9..=1e9).contains(&self.settings.missed_price) {
            return Err(Error::new("the price of a miss must be from 1e-9 to 1e9"));
        }
        examples.expect_some("train on")?;
        self.dev.map_or(Ok(()), |dev| dev.expect_some("score on"))?;
        for index in 0..examples.problems().len() {
            examples.gold(index).map_err(|error| examples.at(index, error))?;
        }
        let space = T::space(survey, &self.settings).map_err(|e| examples.in_file(e))?;
        if space.tables().end > MAX_NUMBERS {
            let count = space.tables().end;
            let error = Error::new(format!("{count} weights exceed the limit of {MAX_NUMBERS}"));
            return Err(examples.in_file(error.with_help("use fewer features or labels")));
        }
        if let Some(dev) = self.dev.filter(|_| !self.settings.allows_new_features) {
            for (index, problem) in dev.problems().iter().enumerate() {
                space.expect_known_features(problem).map_err(|error| dev.at(index, error))?;
            }
        }
        Ok(space)
    }

    pub(super) fn compile<'s>(
        &self,
        examples: &Examples<T>,
        shard: Shard,
        space: &'s Space,
    ) -> Result<Vec<Compiled<'s, T>>> {
        let own =
            Vec::from_iter(shard.within(examples.share.shard)?.pick(0..examples.problems().len()));
        let one = |place: usize| -> Result<_> {
            let (problem, example) =
                (&examples.problems()[place], examples.share.shard.index(place));
            let x = problem.compile(space, Purpose::Training { example })?;
            let gold = problem.price(examples.gold(place)?, &x.solver, space, &self.settings)?;
            Ok((x, gold))
        };
        let placed = |&place: &usize| one(place).map_err(|error| examples.at(place, error));
        own.par_iter().map(placed).collect::<Vec<_>>().into_iter().collect()
    }
}

/// The same problems in other units of flow, or of loss, get the same predictions.
fn lambdas(survey: &Survey, has_margin: bool) -> [f64; PENALTIES.len()] {
    let price = if has_margin { survey.prices.get() } else { 1.0 };
    PENALTIES.map(|penalty| {
        let lambda = penalty * survey.units.get() / price / survey.problems as f64;
        format!("{lambda:.1e}").parse().unwrap_or(lambda)
    })
}

/// The loss, as a share of that of getting nothing right.
fn error<S: Solver>(
    model: &Linear<S>,
    weights: &[f64],
    examples: &[&Example<Linear<S>>],
) -> sp_core::Result<f64> {
    let losses = examples.par_iter().map_init(Default::default, |(workspace, y), (x, gold)| {
        model.predict(Weights::new(weights), x, workspace, y).map(|_| model.loss(x, gold, y))
    });
    let loss: f64 = losses.collect::<sp_core::Result<Vec<_>>>()?.iter().sum();
    let stake: f64 = examples.iter().map(|(_, gold)| gold.stake).sum();
    Ok(if stake > 0.0 { loss / stake } else { loss.min(1.0) })
}
