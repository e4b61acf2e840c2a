//! Maximum-weight bipartite matching.

mod augmenting;
mod costs;
mod dense;
mod fertile;
mod fertile_flow;
mod hungarian;

pub use dense::{Matching, MatchingWorkspace, Solver};
pub use fertile::FertileMatching;
pub use fertile_flow::FertileWorkspace;
