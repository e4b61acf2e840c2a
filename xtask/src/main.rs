//! The project's chores: `cargo xtask fetch | repro | peers | pictures | layers`.
//!
//! `docs/experiments.md` describes them, and how to add a data set, an experiment or a peer.

mod fetch;
mod gzip;
mod layers;
mod peers;
mod pictures;
mod process;
mod repro;
mod table;
mod workspace;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;

use crate::workspace::Workspace;

/// Fetches data sets, reproduces experiments and times the peers
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Download, verify and prepare data sets under datasets/
    ///
    /// With SP_DATA_MIRROR set to a folder of prepared sets, copies from there instead.
    Fetch {
        /// The data sets; all of them if none is given
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },
    /// Rerun the experiments; fails if a figure leaves its range
    Repro {
        /// The experiments; all of them if none is given
        #[arg(value_name = "NAME")]
        names: Vec<String>,
        /// Run small versions
        #[arg(long)]
        quick: bool,
        /// The folder for index.html, tables.md and figures.json [default: target/xtask/repro]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Install other tools and measure them beside sp; fails if a target is missed
    Peers {
        /// The comparisons; all of them if none is given
        #[arg(value_name = "NAME")]
        names: Vec<String>,
        /// Only check the drivers that have a small version, with no target for speed
        #[arg(long)]
        quick: bool,
    },
    /// Draw the README's pictures anew
    Pictures,
    /// Check that every crate depends only on lower layers
    Layers,
}

fn main() -> ExitCode {
    match run(Chore::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(chore: Chore) -> Result<()> {
    let workspace = Workspace::load()?;
    match chore {
        Chore::Fetch { names } => {
            let store = workspace.datasets();
            for name in select(&store.names()?, |name| name, &names)? {
                println!("{}", store.fetch(name)?.display());
            }
            Ok(())
        }
        Chore::Repro { names, quick, out } => {
            let size = if quick { repro::Size::Quick } else { repro::Size::Full };
            let experiments = select(repro::EXPERIMENTS, |e| e.name, &names)?;
            let out = out.unwrap_or_else(|| workspace.cache().join("repro"));
            repro::run(&workspace, &experiments, size, &out, names.is_empty())
        }
        Chore::Peers { names, quick } => {
            let all = if quick { peers::QUICK_COMPARISONS } else { peers::COMPARISONS };
            let table = peers::run(&workspace, &select(all, |c| c.name, &names)?)?;
            println!("{table}");
            table::check(&[table])
        }
        Chore::Pictures => pictures::write(&workspace.root.join("docs/pictures")),
        Chore::Layers => layers::check(&workspace.packages),
    }
}

/// The items called `wanted`, or all of them if none is named.
fn select<'a, T>(all: &'a [T], name: fn(&T) -> &str, wanted: &[String]) -> Result<Vec<&'a T>> {
    let known: Vec<&str> = all.iter().map(name).collect();
    for one in wanted {
        ensure!(
            known.contains(&one.as_str()),
            "unknown name `{one}`\nhelp: choose from {}",
            known.join(", ")
        );
    }
    Ok(all
        .iter()
        .filter(|item| wanted.is_empty() || wanted.iter().any(|one| one == name(item)))
        .collect())
}
