//! How workers divide the data. All read the whole of it, so that they number and scale features as
//! one process would, but each keeps only its own examples.

use std::borrow::Cow;

use sp_core::{Example, Model};
use sp_io::{Error, Result};
use sp_learn::{Alone, Job, Learner, Workers};

use super::Training;

/// One worker's part: every `count`-th example, from `rank` on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Shard {
    pub rank: usize,
    pub count: usize,
}

impl Default for Shard {
    fn default() -> Self {
        Self::WHOLE
    }
}

impl Shard {
    pub(crate) const WHOLE: Self = Self { rank: 0, count: 1 };

    pub(crate) fn of(workers: &dyn Workers) -> Self {
        Self { rank: workers.rank(), count: workers.count() }
    }

    pub(crate) fn owns(self, index: usize) -> bool {
        index % self.count == self.rank
    }

    /// The index among all examples of the one at this place in the shard.
    pub(crate) fn index(self, place: usize) -> usize {
        self.rank + place * self.count
    }

    pub(crate) fn pick<I: IntoIterator>(self, all: I) -> impl Iterator<Item = I::Item> + use<I> {
        all.into_iter().skip(self.rank).step_by(self.count)
    }

    /// What remains to be picked from examples that were read as the shard `held`.
    pub(crate) fn within(self, held: Self) -> Result<Self> {
        match held {
            Self::WHOLE => Ok(self),
            _ if held == self => Ok(Self::WHOLE),
            _ => Err(Error::new("these examples are the share of another worker")
                .with_help("give reading and training the same workers")),
        }
    }
}

/// A shard that is being read, with a survey `S` of the examples of all workers.
#[derive(Debug, Clone, Default)]
pub(crate) struct Share<S> {
    pub shard: Shard,
    offered: usize,
    /// Unused where all examples are kept: most of those sets are only scored, and need none.
    whole: S,
}

impl<S: Clone + Default> Share<S> {
    pub(crate) fn new(shard: Shard) -> Self {
        Self { shard, ..Self::default() }
    }

    /// Whether this worker keeps the next example, which `add` adds to a survey.
    pub(crate) fn keeps(&mut self, add: impl FnOnce(&mut S)) -> bool {
        if self.shard != Shard::WHOLE {
            add(&mut self.whole);
        }
        self.offered += 1;
        self.shard.owns(self.offered - 1)
    }

    /// The survey of all examples. `add_kept` adds those that this worker kept.
    pub(crate) fn survey(&self, add_kept: impl FnOnce(&mut S)) -> Cow<'_, S> {
        if self.shard != Shard::WHOLE {
            return Cow::Borrowed(&self.whole);
        }
        let mut survey = S::default();
        add_kept(&mut survey);
        Cow::Owned(survey)
    }
}

impl<'a> Training<'a> {
    /// Shares the work with other processes. Each must be given the same data and options, and
    /// keeps its share of the examples. Worker 0 writes the checkpoint, and all must be able to read it.
    pub fn workers(self, workers: &'a dyn Workers) -> Self {
        let learners = self.learners.iter().map(Learner::distributed).collect();
        Self { workers: Some(workers), learners, ..self }
    }

    pub(crate) fn team(&self) -> &'a dyn Workers {
        self.workers.unwrap_or(&Alone)
    }

    pub(crate) fn shard(&self) -> Shard {
        Shard::of(self.team())
    }

    /// For rayon's `with_min_len`: workers must run their trials one by one, in the same order.
    pub(crate) fn trials_a_task(&self) -> usize {
        if self.team().count() > 1 { usize::MAX } else { 1 }
    }

    pub(super) fn job<'j, M: Model>(
        &self,
        model: &'j M,
        examples: Vec<&'j Example<M>>,
    ) -> Job<'j, M>
    where
        'a: 'j,
    {
        self.workers
            .into_iter()
            .fold(Job::new(model, examples), |job, workers| job.workers(workers))
    }
}
