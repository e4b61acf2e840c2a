//! `sp track`.

mod demo;
mod eval;
mod options;
mod predict;
mod train;

pub use self::demo::demo;
use crate::verbs::Verbs;

pub type Command = Verbs<train::Train, predict::Predict, eval::Eval>;
