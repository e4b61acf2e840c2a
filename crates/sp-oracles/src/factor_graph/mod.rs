//! Discrete variables with scores on groups of them.

pub mod pairwise;
