//! Each oracle against brute force, and against the others.

mod common;
mod contract;
mod dense;
mod fertile;
mod flow;
