//! Fast exact solvers for matchings and network flows.
//!
//! Each is a [`sp_core::Structure`]: it takes one score per part and returns the output of highest
//! total score. A score of −∞ forbids its part.
//!
//! ```
//! use sp_oracles::{matching::FertileMatching, sp_core::Structure};
//!
//! let matching = FertileMatching::new(2, 2, vec![(0, 0), (0, 1), (1, 0)], 1)?;
//! assert_eq!(matching.best(&[3.0, 2.0, 2.0])?, [1, 2]);
//! # Ok::<(), sp_oracles::sp_core::Error>(())
//! ```

pub mod flow;
pub mod matching;
mod scores;

pub use scores::MAX_SCORE;
pub use sp_core;
