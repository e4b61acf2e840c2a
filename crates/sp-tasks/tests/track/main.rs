//! Tests of tracking.

mod formats;
mod scores;
mod tracking;
