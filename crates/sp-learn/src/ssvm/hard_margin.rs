//! The hard margin, as a soft one whose λ is lowered until no example wants a slack.
//!
//! If the examples cannot be separated, the dual finds a mixture of their constraints that asks for
//! a positive margin along an ever shorter vector. Their ratio bounds the norm of any solution.

use sp_core::{Error, Result, kernels};

use super::dual_solver::DualSolver;
use crate::Checkpoint;
use crate::oracles::{Losses, Oracles, mean};
use crate::solver::{Pass, Solver};

/// A slack below this counts as none.
const MARGIN_TOLERANCE: f64 = 1e-3;
/// Weights this many times longer than one example needs would only fit noise in the last digits.
const ABSURD_NORM: f64 = 1e5;
const PASSES_A_LAMBDA: usize = 10;

pub(super) struct HardMargin {
    soft: DualSolver,
    floors: Vec<f64>,
    /// The norm of the weights that give one typical example its margin; zero until it is known.
    unit_norm: f64,
    passes_at_lambda: usize,
}

impl HardMargin {
    pub fn new(soft: DualSolver, oracles: &Oracles) -> Self {
        Self { soft, floors: oracles.floors.clone(), unit_norm: 0.0, passes_at_lambda: 0 }
    }

    fn least_norm(&self) -> f64 {
        let dual = &self.soft.dual;
        let length = dual.lambda() * kernels::dot(dual.weights(), dual.weights()).sqrt();
        ((dual.expected_loss() - mean(&self.floors)) / length).max(0.0)
    }

    fn violators(&self, losses: &Losses) -> usize {
        let slacks = losses.values.iter().zip(&self.floors).map(|(loss, floor)| loss - floor);
        slacks.filter(|&slack| slack > MARGIN_TOLERANCE).count()
    }

    /// From the soft margin's objective to `‖w‖²/2`, plus the price of any slack that is left.
    fn rescale(&self, value: f64) -> f64 {
        (value - mean(&self.floors)) / self.soft.dual.lambda()
    }
}

impl Solver for HardMargin {
    fn pass(&mut self, oracles: &mut Oracles) -> Result<Pass> {
        if self.unit_norm == 0.0 {
            let (loss, squared_gradient) = oracles.scale()?;
            self.unit_norm = loss / squared_gradient.sqrt();
            self.soft.set_lambda(0.1 * squared_gradient / (loss * self.floors.len() as f64));
        }
        let pass = self.soft.pass(oracles)?;
        self.passes_at_lambda += 1;
        if !pass.converged && self.passes_at_lambda < PASSES_A_LAMBDA {
            return Ok(Pass::default());
        }
        self.passes_at_lambda = 0;
        let (violators, least_norm) =
            (self.violators(&oracles.measure(&self.weights())?), self.least_norm());
        if violators > 0 && least_norm > ABSURD_NORM * self.unit_norm {
            return Err(Error::Inseparable { violators, least_norm });
        }
        let objective = pass.objective.map(|value| self.rescale(value));
        if violators > 0 && self.soft.dual.is_saturated() {
            self.soft.set_lambda(self.soft.dual.lambda() / 10.0);
        }
        let note = Some(format!("{violators} examples miss their margin"));
        Ok(Pass { converged: pass.converged && violators == 0, objective, note })
    }

    fn weights(&self) -> Vec<f64> {
        self.soft.weights()
    }

    fn objective(&self, weights: &[f64], losses: &Losses) -> Result<f64> {
        match self.violators(losses) {
            0 => Ok(self.rescale(self.soft.objective(weights, losses)?)),
            violators => Err(Error::Inseparable { violators, least_norm: self.least_norm() }),
        }
    }

    fn lower_bound(&self) -> Option<f64> {
        Some(self.rescale(self.soft.dual.value()))
    }

    fn set_lambda(&mut self, _: f64) {}

    fn save(&self, checkpoint: &mut Checkpoint) {
        checkpoint.put("unit_norm", [self.unit_norm]);
        self.soft.save(checkpoint);
    }

    fn load(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        [self.unit_norm] = checkpoint.numbers("unit_norm")?;
        self.soft.load(checkpoint)
    }
}
