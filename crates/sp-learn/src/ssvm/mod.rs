//! The margin-rescaled structured SVM:
//! minimise `λ/2 ‖w‖² + meanᵢ max_y [loss(yᵢ, y) + w·φ(xᵢ, y) − w·φ(xᵢ, yᵢ)]`.

mod dual_weights;
mod frank_wolfe;
mod primal;
mod working_set;

use sp_core::{Example, MaxMargin, Result};

use self::frank_wolfe::FrankWolfe;
use crate::job::positive;
use crate::training_loop::train;
use crate::{Fit, Job};

const DEFAULT_LAMBDA: f64 = 0.01;
const DEFAULT_MAX_PASSES: usize = 200;

/// The structured SVM, trained by block-coordinate Frank–Wolfe.
///
/// The result's `objective − lower_bound` is a certified duality gap when its oracle is exact.
#[derive(Debug, Clone, PartialEq)]
pub struct Ssvm {
    pub(crate) lambda: Option<f64>,
    tolerance: Tolerance,
    max_passes: Option<usize>,
    pub(crate) seed: u64,
}

/// The duality gap at which to stop.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Tolerance {
    Absolute(f64),
    ShareOfObjective(f64),
}

impl Tolerance {
    fn allowed_gap(self, objective: f64) -> f64 {
        // Below this, a gap is rounding error, and asking for it would never end.
        let noise = 1e-12 * (1.0 + objective.abs());
        noise.max(match self {
            Self::Absolute(gap) => gap,
            Self::ShareOfObjective(share) => share * objective,
        })
    }
}

impl Default for Ssvm {
    fn default() -> Self {
        Self {
            lambda: None,
            tolerance: Tolerance::ShareOfObjective(0.01),
            max_passes: None,
            seed: 0,
        }
    }
}

impl Ssvm {
    /// Stops at a gap of 1% of the objective, or after 200 passes. λ is left to the task, and is
    /// 0.01 without one.
    pub fn new() -> Self {
        Self::default()
    }

    /// The strength of the penalty `λ/2 ‖w‖²`, beside the *mean* hinge loss.
    pub fn lambda(self, lambda: f64) -> Self {
        Self { lambda: Some(lambda), ..self }
    }

    /// Stops once the duality gap is at most `gap`, and lifts the default cap on passes.
    pub fn tolerance(self, gap: f64) -> Self {
        Self { tolerance: Tolerance::Absolute(gap), ..self }
    }

    /// The most passes over the examples.
    pub fn max_passes(self, max_passes: usize) -> Self {
        Self { max_passes: Some(max_passes), ..self }
    }

    /// Seeds the order of the examples.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Trains `model` on `examples`.
    pub fn fit<M: MaxMargin>(&self, model: &M, examples: &[Example<M>]) -> Result<Fit> {
        self.run(&Job::new(model, examples))
    }

    /// Trains on `job`.
    pub fn run<M: MaxMargin>(&self, job: &Job<M>) -> Result<Fit> {
        let mut fits = self.path(job, &[self.lambda.unwrap_or(DEFAULT_LAMBDA)])?;
        Ok(fits.remove(0))
    }

    pub(crate) fn path<M: MaxMargin>(&self, job: &Job<M>, lambdas: &[f64]) -> Result<Vec<Fit>> {
        job.check()?;
        self.check()?;
        let max_passes = match self.tolerance {
            Tolerance::Absolute(_) => usize::MAX,
            Tolerance::ShareOfObjective(_) => DEFAULT_MAX_PASSES,
        };
        let mut solver = FrankWolfe::new(job, self.tolerance, self.seed);
        let fit = |&lambda| {
            solver.set_lambda(positive("lambda", lambda)?);
            train(&mut solver, job, self.max_passes.unwrap_or(max_passes))
        };
        lambdas.iter().map(fit).collect()
    }

    pub(crate) fn check(&self) -> Result<()> {
        if let Tolerance::Absolute(gap) = self.tolerance {
            positive("the tolerance", gap)?;
        }
        positive("lambda", self.lambda.unwrap_or(DEFAULT_LAMBDA)).map(drop)
    }

    pub(crate) fn rough(&self) -> Self {
        let max_passes = Some(self.max_passes.unwrap_or(usize::MAX).min(20));
        Self { tolerance: Tolerance::ShareOfObjective(0.1), max_passes, ..self.clone() }
    }
}
