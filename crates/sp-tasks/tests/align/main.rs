//! Tests of word alignment.

mod aligner;
mod drawings;
mod links;
mod pairs;
mod scores;
