//! How any task is trained: which learner, with which λ, and with what kept on the way.

mod journal;
mod record;
mod shard;
mod stored_summary;
mod tune;

use std::path::PathBuf;

use sp_core::{Example, LogLinear, MaxMargin, Model, Progress, Silent};
use sp_io::{Error, Result};
use sp_learn::{Crf, Learner, Perceptron, Perturbed, Ssvm, Workers};

pub(crate) use self::journal::Journal;
pub(crate) use self::record::Record;
pub(crate) use self::shard::{Shard, Share};
use self::tune::StopOnly;

/// The learner of a task, and who watches it. Any learner converts into one.
///
/// Options that a learner leaves unset are the task's to choose.
#[derive(Clone)]
#[must_use]
pub struct Training<'a> {
    learners: Vec<Learner>,
    auto_lambda: bool,
    progress: &'a dyn Progress,
    patience: Option<usize>,
    checkpoint: Option<PathBuf>,
    saves_throughout: bool,
    resume: bool,
    traces: bool,
    workers: Option<&'a dyn Workers>,
}

/// Gives the error of some weights on held-out examples, from 0 to 1.
type HeldOutError<'a, M> = dyn Fn(&[f64], &[&Example<M>]) -> sp_core::Result<f64> + Sync + 'a;

/// What a task hands over to be trained.
pub(crate) struct Plan<'a, M: Model> {
    pub model: &'a M,
    /// This worker's.
    pub examples: &'a [Example<M>],
    /// Every worker has all of them. Without these, λ is chosen on folds of the examples.
    pub dev: Option<&'a [Example<M>]>,
    /// The task's defaults, the preferred first. Where one has no λ, it is chosen on held-out data.
    pub learners: &'a [Learner],
    /// From large to small, since each run starts from the one before.
    pub lambdas: &'a [f64],
    pub error: &'a HeldOutError<'a, M>,
}

#[derive(Clone)]
pub(crate) struct Trained {
    pub weights: Vec<f64>,
    pub record: Record,
}

impl Default for Training<'_> {
    fn default() -> Self {
        Self::among([
            Ssvm::new().into(),
            Crf::new().into(),
            Perceptron::new().into(),
            Perturbed::new().into(),
        ])
    }
}

impl<L: Into<Learner>> From<L> for Training<'_> {
    fn from(learner: L) -> Self {
        Self::among([learner.into()])
    }
}

impl<'a> Training<'a> {
    /// Leaves everything to the task.
    pub fn new() -> Self {
        Self::default()
    }

    /// Leaves it to the task which of these learners to use.
    pub fn among(learners: impl IntoIterator<Item = Learner>) -> Self {
        Self {
            learners: learners.into_iter().collect(),
            auto_lambda: false,
            progress: &Silent,
            patience: None,
            checkpoint: None,
            saves_throughout: false,
            resume: false,
            traces: false,
            workers: None,
        }
    }

    /// Chooses λ on held-out data, even where the task has a default.
    pub fn auto_lambda(self) -> Self {
        Self { auto_lambda: true, ..self }
    }

    /// Reports each stage to `progress`, and asks it whether to stop.
    pub fn progress(self, progress: &'a dyn Progress) -> Self {
        Self { progress, ..self }
    }

    /// Stops when the error on the task's development data has not fallen for so many passes, and
    /// keeps the best weights.
    pub fn patience(self, passes: usize) -> Self {
        Self { patience: Some(passes), ..self }
    }

    /// Measures the objective after every pass, as [`Job::trace`](sp_learn::Job::trace) does.
    pub fn trace(self) -> Self {
        Self { traces: true, ..self }
    }

    /// Writes a checkpoint to this file if [`Progress::should_stop`] interrupts the training.
    pub fn checkpoint_on_stop(self, path: impl Into<PathBuf>) -> Self {
        Self { checkpoint: Some(path.into()), saves_throughout: false, ..self }
    }

    /// Writes it also as training goes on, and at the end.
    pub fn checkpoint(self, path: impl Into<PathBuf>) -> Self {
        Self { saves_throughout: true, ..self.checkpoint_on_stop(path) }
    }

    /// Goes on from the checkpoint. If its file does not exist, warns and starts afresh.
    pub fn resume(self) -> Self {
        Self { resume: true, ..self }
    }

    /// For a first stage, of which the checkpoint keeps only the result.
    pub(crate) fn without_checkpoint(&self) -> Self {
        Self { checkpoint: None, resume: false, ..self.clone() }
    }

    pub(crate) fn reporter(&self) -> &'a dyn Progress {
        self.progress
    }

    /// Finds wrong options before any long work.
    pub(crate) fn check(&self) -> Result<()> {
        if self.learners.is_empty() {
            return Err(Error::new("there is no learner to train with"));
        }
        if self.resume && self.checkpoint.is_none() {
            return Err(Error::new("there is no checkpoint file to resume from"));
        }
        Ok(self.learners.iter().try_for_each(Learner::check)?)
    }

    /// Those of the task's defaults that the user allows, with the user's options; else the user's.
    pub(crate) fn candidates(&self, defaults: &[Learner]) -> Vec<Learner> {
        let merged = |default| self.learners.iter().find_map(|given| given.or(default));
        let mut candidates = Vec::from_iter(defaults.iter().filter_map(merged));
        if candidates.is_empty() {
            candidates.extend(self.learners.first().cloned());
        }
        candidates
    }

    /// The learner that [`Self::fit`] will use. [`Self::check`] must have passed.
    pub(crate) fn learner(&self, defaults: &[Learner]) -> Learner {
        self.candidates(defaults).swap_remove(0)
    }

    pub(crate) fn fit<M: MaxMargin + LogLinear>(&self, plan: Plan<M>) -> Result<Trained> {
        self.check()?;
        self.fit_in(&Journal::open(self)?, plan)
    }

    /// The same with a checkpoint that is already open. [`Self::check`] must have passed.
    pub(crate) fn fit_in<M: MaxMargin + LogLinear>(
        &self,
        journal: &Journal,
        plan: Plan<M>,
    ) -> Result<Trained> {
        let learner = self.learner(plan.learners);
        if !self.chooses_lambda(&learner) {
            return self.finish(&plan, &learner, None, journal);
        }
        self.progress.stage("choosing lambda", None);
        let (learner, error) = self.tune(&plan, &learner, "", journal)?;
        self.finish(&plan, &learner, error, journal)
    }

    /// Trains on all the examples, with settled options. `held_out` is what tuning measured.
    pub(crate) fn finish<M: MaxMargin + LogLinear>(
        &self,
        plan: &Plan<M>,
        learner: &Learner,
        held_out: Option<f64>,
        journal: &Journal,
    ) -> Result<Trained> {
        let dev = Vec::from_iter(plan.dev.into_iter().flatten());
        let dev_error = |weights: &[f64]| (plan.error)(weights, &dev);
        let save = |checkpoint: &_| journal.save(Some(checkpoint));
        let mut job = self.job(plan.model, plan.examples.iter().collect()).progress(self.progress);
        if !dev.is_empty() {
            job = job.held_out(&dev_error);
        }
        if self.traces {
            job = job.trace();
        }
        if let Some(passes) = self.patience {
            job = job.patience(passes);
        }
        if self.checkpoint.is_some() {
            job = if self.saves_throughout {
                job.checkpoints(&save)
            } else {
                job.checkpoint_on_stop(&save)
            };
        }
        if let Some(checkpoint) = journal.solver() {
            job = job.resume(checkpoint);
        }
        let fit = learner.run(&job).map_err(|error| journal.explain(error))?;
        if !self.stops_on_purpose(plan, learner) {
            learner.shortfall(&fit.summary).inspect(|text| self.progress.warn(text));
        }
        let held_out = if dev.is_empty() { held_out } else { Some(dev_error(&fit.weights)?) };
        Ok(Trained { weights: fit.weights, record: Record::new(learner, held_out, fit.summary) })
    }

    /// Whether early stopping or the task's own cap on passes may end training before its optimum.
    fn stops_on_purpose<M: Model>(&self, plan: &Plan<M>, learner: &Learner) -> bool {
        let cap = learner.max_passes();
        let is_tasks =
            |default: &Learner| learner.or(default).is_some() && default.max_passes() == cap;
        self.patience.is_some() || (cap.is_some() && plan.learners.iter().any(is_tasks))
    }

    /// Trains a helper model on all workers, unseen and without a checkpoint.
    pub(crate) fn fit_aside<M: LogLinear>(
        &self,
        crf: &Crf,
        model: &M,
        examples: &[Example<M>],
        start: &[f64],
    ) -> Result<Vec<f64>> {
        let progress = StopOnly(self.progress);
        let job = self.job(model, examples.iter().collect()).progress(&progress).warm_start(start);
        Ok(crf.run(&job)?.weights)
    }
}
