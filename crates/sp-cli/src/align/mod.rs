//! `sp align`.

mod demo;
mod eval;
mod predict;
mod train;

use std::path::PathBuf;

use clap::Args;
use sp_io::Encoding;
use sp_tasks::align::{LinkSource, PairSource};

pub use self::demo::demo;
use crate::training::set;
use crate::verbs::Verbs;

pub type Command = Verbs<train::Train, predict::Predict, eval::Eval>;

#[derive(Args)]
struct PairFiles {
    /// Tokenised sentence pairs, one a line: `source ||| target`, or with a tab between
    pairs: PathBuf,
    /// The target sentences, if PAIRS holds only the source's; plain or NAACL `<s snum=N>` lines
    #[arg(long, value_name = "FILE")]
    target: Option<PathBuf>,
    /// The text is split into words, though it does not seem so
    #[arg(long)]
    pre_split: bool,
}

impl PairFiles {
    fn source(&self, encoding: Encoding) -> PairSource {
        let two_files = |target| PairSource::two_files(&self.pairs, target);
        self.target.as_ref().map_or_else(|| (&self.pairs).into(), two_files).encoding(encoding)
    }

    fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        std::iter::once(&self.pairs).chain(&self.target)
    }
}

/// How a file of gold links is written.
#[derive(Args)]
struct LinkOptions {
    /// Pharaoh links count words from 1
    #[arg(long, conflicts_with = "zero_based")]
    one_based: bool,
    /// Pharaoh links count words from 0, even if no link shows it
    #[arg(long)]
    zero_based: bool,
    /// The gold links name the target word first
    #[arg(long)]
    swap_links: bool,
    /// The languages, the links' sides and the files are in the right order, though they seem swapped
    #[arg(long)]
    keep_order: bool,
    /// Pairs to which a file gives no link do have none, however many they are
    #[arg(long)]
    allow_unlinked: bool,
}

impl LinkOptions {
    fn source(&self, path: &PathBuf, encoding: Encoding) -> LinkSource {
        let source = LinkSource::from(path).encoding(encoding).swapped(self.swap_links);
        let source = source.keep_order(self.keep_order).allow_unlinked(self.allow_unlinked);
        set(
            source,
            (self.one_based || self.zero_based).then_some(self.one_based),
            LinkSource::one_based,
        )
    }
}
