//! Options that many commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use sp_io::table::{Case, TableOptions};
use sp_io::{Encoding, Error, Output, Result};

#[derive(Args, Clone)]
pub struct TextOptions {
    /// The encoding of text files, such as latin1; a byte-order mark overrules it
    #[arg(long, value_name = "NAME", default_value = "utf-8")]
    pub encoding: Encoding,
}

#[derive(Args, Clone)]
pub struct TableLayout {
    /// The character between a table's cells, `tab` or `space` [default: found out]
    #[arg(long, value_name = "CHAR", value_parser = separator)]
    pub separator: Option<u8>,
    /// The table's first row is data, and its columns are named 0, 1, …
    #[arg(long)]
    pub no_header: bool,
    /// Skip so many lines above the table
    #[arg(long, value_name = "N")]
    pub skip_lines: Option<usize>,
    /// Read cells with this text as empty ones, as a bare NA is; may be repeated
    #[arg(long, value_name = "TOKEN", allow_negative_numbers = true)]
    pub missing: Vec<String>,
    /// Read cells with this text as text, such as NA or ?; may be repeated
    #[arg(long, value_name = "TOKEN")]
    pub not_missing: Vec<String>,
    /// Whether texts such as yes and Yes stay two or become one [default: they are refused]
    #[arg(long, value_name = "keep|merge")]
    pub case: Option<Case>,
}

impl TableLayout {
    pub fn options(&self) -> TableOptions {
        let mut options = TableOptions::new().skip_lines(self.skip_lines.unwrap_or(0));
        options = self.separator.into_iter().fold(options, TableOptions::separator);
        options = self.case.into_iter().fold(options, TableOptions::case);
        options = self.missing.iter().fold(options, TableOptions::missing);
        options = self.not_missing.iter().fold(options, TableOptions::not_missing);
        if self.no_header { options.no_header() } else { options }
    }
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] => Ok(byte),
        _ => Err("expected one ASCII character, `tab` or `space`"),
    }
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

    pub fn path(&self) -> &Path {
        &self.out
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

#[derive(Args)]
pub struct MemoryOption {
    /// The memory that exact inference may take [default: 2GB]
    #[arg(long, value_name = "SIZE", value_parser = sp_graphical::parse_size)]
    max_memory: Option<u64>,
    /// What to do past --max-memory
    #[arg(long, value_name = "METHOD", default_value = "checked")]
    fallback: FallbackName,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FallbackName {
    /// Approximate where a bound or a second method confirms the answer, and else stop
    Checked,
    /// Approximate unchecked, marginals by belief propagation
    Propagation,
    /// Approximate unchecked, marginals and holes by sampling
    Gibbs,
    /// Stop with an error
    Refuse,
}

impl MemoryOption {
    pub fn bytes(&self) -> u64 {
        self.max_memory.unwrap_or(sp_graphical::DEFAULT_MAX_MEMORY)
    }

    pub fn fallback(&self) -> sp_graphical::Fallback {
        match self.fallback {
            FallbackName::Checked => sp_graphical::Fallback::Checked,
            FallbackName::Propagation => sp_graphical::Fallback::Propagation,
            FallbackName::Gibbs => sp_graphical::Fallback::Gibbs,
            FallbackName::Refuse => sp_graphical::Fallback::Refuse,
        }
    }
}
