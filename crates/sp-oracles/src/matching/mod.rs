//! Maximum-weight bipartite matching.

mod fertile;

pub use fertile::{FertileMatching, FertileWorkspace};
