//! Inference in memory proportional to the factors' own tables.

mod dual;
mod gibbs;
mod messages;
mod propagation;
mod search;

pub(super) use dual::maximize;
pub use gibbs::GibbsChain;
pub(super) use gibbs::sample;
pub(super) use propagation::{marginals, tree_weights};
