//! Maximum-weight bipartite matching.

mod augmenting;
mod costs;
mod dense;
mod fertile;
mod hungarian;

pub use dense::{Matching, MatchingWorkspace, Solver};
pub use fertile::{FertileMatching, FertileWorkspace};
