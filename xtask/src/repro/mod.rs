//! The experiments.

pub mod align;
