use std::fmt;

use sp_core::{MaxMargin, Result};

use crate::{Fit, Job, Perceptron, Ssvm};

/// Any of the learners, for code that chooses one at run time.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Learner {
    /// The structured perceptron.
    Perceptron(Perceptron),
    /// The structured SVM.
    Ssvm(Ssvm),
}

impl Learner {
    /// Trains on `job`.
    pub fn run<M: MaxMargin>(&self, job: &Job<M>) -> Result<Fit> {
        match self {
            Self::Perceptron(perceptron) => perceptron.run(job),
            Self::Ssvm(ssvm) => ssvm.run(job),
        }
    }

    /// Trains once for each λ, and warm-starts each run from the one before; list them from large
    /// to small. A learner that has no λ, or has been given one, is trained just once.
    pub fn path<M: MaxMargin>(&self, job: &Job<M>, lambdas: &[f64]) -> Result<Vec<(Self, Fit)>> {
        match self {
            Self::Ssvm(ssvm) if ssvm.lambda.is_none() => {
                let learners = lambdas.iter().map(|&lambda| self.with_lambda(lambda));
                Ok(learners.zip(ssvm.path(job, lambdas)?).collect())
            }
            _ => Ok(vec![(self.clone(), self.run(job)?)]),
        }
    }

    /// Finds options that are out of range, so that a task can refuse them before any long work.
    pub fn check(&self) -> Result<()> {
        match self {
            Self::Perceptron(perceptron) => perceptron.check(),
            Self::Ssvm(ssvm) => ssvm.check(),
        }
    }

    /// The same learner, stopping early enough for a comparison of settings.
    pub fn rough(&self) -> Self {
        match self {
            Self::Perceptron(_) => self.clone(),
            Self::Ssvm(ssvm) => ssvm.rough().into(),
        }
    }

    /// The same learner with this λ, if it has one.
    pub fn with_lambda(&self, lambda: f64) -> Self {
        match self {
            Self::Perceptron(_) => self.clone(),
            Self::Ssvm(ssvm) => ssvm.clone().lambda(lambda).into(),
        }
    }

    /// The regularisation strength, if it has been set.
    pub fn lambda(&self) -> Option<f64> {
        match self {
            Self::Perceptron(_) => None,
            Self::Ssvm(ssvm) => ssvm.lambda,
        }
    }

    /// The seed of the learner's random choices.
    pub fn seed(&self) -> u64 {
        match self {
            Self::Perceptron(perceptron) => perceptron.seed,
            Self::Ssvm(ssvm) => ssvm.seed,
        }
    }
}

/// The learner's name on the command line.
impl fmt::Display for Learner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Perceptron(_) => "perceptron",
            Self::Ssvm(_) => "ssvm",
        })
    }
}

impl From<Perceptron> for Learner {
    fn from(perceptron: Perceptron) -> Self {
        Self::Perceptron(perceptron)
    }
}

impl From<Ssvm> for Learner {
    fn from(ssvm: Ssvm) -> Self {
        Self::Ssvm(ssvm)
    }
}
