//! Word alignment: which words of a sentence translate which words of its translation.

pub mod demo;
pub mod draw;
mod evaluate;
mod format;
mod metrics;

pub use evaluate::evaluate;
pub use format::{
    Dictionary, GoldLinks, Link, LinkSource, MAX_WORDS, Pair, PairReader, PairSource, Pairs,
    read_pairs,
};
pub use metrics::Scores;
