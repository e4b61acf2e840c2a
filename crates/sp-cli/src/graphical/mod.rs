//! `sp bn` and `sp mrf`.

mod bn_fit;
mod data;
mod demo;
mod mrf_fit;
mod page;
mod verbs;

use std::path::Path;

use clap::Subcommand;
use serde_json::Value;
use sp_io::Output;

pub use self::data::DataOptions;
pub use self::demo::demo;
use self::verbs::Verb;
use crate::{Failure, report};

#[derive(Subcommand)]
pub enum Bn {
    /// Learn a Bayes net from a table of states, which may have holes
    Fit(Box<bn_fit::Fit>),
    #[command(flatten)]
    Use(Box<Verb>),
}

impl Bn {
    pub fn run(self) -> Result<(), Failure> {
        match self {
            Self::Fit(fit) => fit.run(),
            Self::Use(verb) => Ok(verb.run()?),
        }
    }
}

#[derive(Subcommand)]
pub enum Mrf {
    /// Learn a Markov net from a table of states, which may have holes
    Fit(Box<mrf_fit::Fit>),
    #[command(flatten)]
    Use(Box<Verb>),
}

impl Mrf {
    pub fn run(self) -> Result<(), Failure> {
        match self {
            Self::Fit(fit) => Ok(fit.run()?),
            Self::Use(verb) => Ok(verb.run()?),
        }
    }
}

/// Prints how a fit went, unless the net went to standard output, where it must be all there is.
fn print_facts(model: &Path, facts: &[(&str, Value)], json: bool) -> sp_io::Result<()> {
    if model == Path::new("-") {
        return Ok(());
    }
    let mut out = Output::stdout();
    report::facts(&mut out, facts, json)?;
    out.commit()
}
