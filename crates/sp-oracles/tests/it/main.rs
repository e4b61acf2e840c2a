//! Each oracle against brute force, and against the others.

mod chain;
mod common;
mod conformance;
mod contract;
mod dense;
mod fertile;
mod flow;
mod label_set;
mod reference;
mod sums;
