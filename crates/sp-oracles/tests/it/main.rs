//! Each oracle against brute force, and against the others.

mod common;
mod fertile;
