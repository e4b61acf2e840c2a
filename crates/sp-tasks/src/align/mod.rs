//! Word alignment: which words of a sentence translate which words of its translation.

mod aligner;
mod builder;
mod corpus;
pub mod demo;
pub mod draw;
mod evaluate;
mod features;
mod format;
mod metrics;
mod model;
mod schema;
mod select;
mod stream;

pub use aligner::{Aligner, ScoredLink};
pub use builder::AlignerBuilder;
pub use evaluate::evaluate;
pub use features::FeatureGroup;
pub use format::{
    Dictionary, GoldLinks, Link, LinkSource, MAX_WORDS, Pair, PairReader, PairSource, Pairs,
    read_pairs,
};
pub use metrics::Scores;

pub(crate) fn knob(name: &'static str, default: f32) -> f32 {
    static K: std::sync::LazyLock<Vec<(String, f32)>> = std::sync::LazyLock::new(|| {
        std::env::var("K")
            .unwrap_or_default()
            .split_whitespace()
            .map(|s| {
                let (a, b) = s.split_once('=').unwrap();
                (a.to_owned(), b.parse().unwrap())
            })
            .collect()
    });
    K.iter().find(|k| k.0 == name).map_or(default, |k| k.1)
}
