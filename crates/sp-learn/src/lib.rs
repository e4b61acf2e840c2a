//! Learners. Each sees a [`Model`](sp_core::Model) and nothing else, so each works on every
//! structure, yours included.
//!
//! ```
//! use sp_learn::sp_core::{MaxMargin, Model, Quality, Result, Sink, Weights};
//! use sp_learn::{Perceptron, Ssvm};
//!
//! /// Is a number positive? The smallest structure there is.
//! struct Sign;
//!
//! impl Model for Sign {
//!     type Input = f64;
//!     type Output = bool;
//!     type Gold = bool;
//!     type Workspace = ();
//!
//!     fn dim(&self) -> usize {
//!         1
//!     }
//!     fn joint_feature(&self, x: &f64, y: &bool, out: &mut impl Sink) {
//!         out.add(0, if *y { *x } else { 0.0 });
//!     }
//!     fn loss(&self, _: &f64, gold: &bool, y: &bool) -> f64 {
//!         f64::from(gold != y)
//!     }
//!     fn predict(&self, w: Weights, x: &f64, _: &mut (), y: &mut bool) -> Result<Quality> {
//!         *y = w.get(0) * x > 0.0;
//!         Ok(Quality::Exact)
//!     }
//! }
//!
//! impl MaxMargin for Sign {
//!     fn most_violated(
//!         &self, w: Weights, x: &f64, gold: &bool, _: &mut (), y: &mut bool,
//!     ) -> Result<Quality> {
//!         *y = w.get(0) * x + self.loss(x, gold, &true) > self.loss(x, gold, &false);
//!         Ok(Quality::Exact)
//!     }
//! }
//!
//! let examples = [(2.0, true), (-0.5, false)];
//! assert!(Perceptron::new().fit(&Sign, &examples)?.weights[0] > 0.0);
//!
//! let fit = Ssvm::new().lambda(0.01).tolerance(1e-9).fit(&Sign, &examples)?;
//! assert!((fit.weights[0] - 2.0).abs() < 1e-6);
//! assert!(fit.summary.converged);
//! # Ok::<(), sp_learn::sp_core::Error>(())
//! ```

mod averaged;
mod checkpoint;
mod crf;
mod descent;
mod fit;
mod job;
mod learner;
mod options;
mod oracle;
mod oracles;
mod perceptron;
mod perturbed;
mod select;
mod solver;
mod sparse;
mod ssvm;
mod surrogate;
mod training_loop;

pub use checkpoint::Checkpoint;
pub use crf::{Crf, CrfSolver};
pub use fit::{Fit, Step, Summary};
pub use job::{HeldOut, Job, Save};
pub use learner::Learner;
pub use perceptron::Perceptron;
pub use perturbed::Perturbed;
pub use select::{Fold, folds};
pub use sp_core;
pub use ssvm::{Ssvm, SsvmSolver};
pub use training_loop::Run;
