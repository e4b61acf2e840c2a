//! Tests of word alignment's files, scores and drawings.

mod drawings;
mod links;
mod pairs;
mod scores;
