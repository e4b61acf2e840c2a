//! Options that many commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use sp_io::{Encoding, Error, Output, Result};

#[derive(Args)]
pub struct TextOptions {
    /// The encoding of text files, such as latin1; a byte-order mark overrules it
    #[arg(long, value_name = "NAME", default_value = "utf-8")]
    pub encoding: Encoding,
}

#[derive(Args)]
pub struct OutOption {
    /// Write the result to this file, whole or not at all [default: standard output]
    #[arg(long, short, value_name = "FILE", default_value = "-", hide_default_value = true)]
    out: PathBuf,
}

impl OutOption {
    pub fn is_stdout(&self) -> bool {
        self.out == Path::new("-")
    }

    /// Opens the output, unless it is one of `inputs`.
    pub fn create<'a>(&self, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Output> {
        Output::check(&self.out, inputs)?;
        Output::create(&self.out)
    }
}

#[derive(Args)]
pub struct ThreadsOption {
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
}

impl ThreadsOption {
    /// Sizes the pool that all parallel work runs on.
    pub fn apply(&self) -> Result<()> {
        let Some(threads) = self.threads else { return Ok(()) };
        let started = rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global();
        started.map_err(|error| Error::new(format!("cannot start {threads} threads: {error}")))
    }
}

/// Parses an option's value that must be a finite number above zero.
pub fn positive(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|x: &f64| x.is_normal() && *x > 0.0)
        .ok_or("expected a number above 0, such as 0.5".into())
}

/// Parses a price or a step size. Beyond this range, sums of them lose their digits or overflow.
pub fn moderate(text: &str) -> Result<f64, String> {
    let in_range = |x: &f64| (1e-9..=1e9).contains(x);
    text.parse()
        .ok()
        .filter(in_range)
        .ok_or("expected a number from 1e-9 to 1e9, such as 0.5".into())
}

/// Parses an option's value that must be a whole number above zero.
pub fn count(text: &str) -> Result<usize, String> {
    text.parse().map(NonZeroUsize::get).map_err(|_| "expected a whole number above 0".into())
}
