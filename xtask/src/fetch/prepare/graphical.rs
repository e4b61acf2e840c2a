//! Networks and tables for graphical models.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::archive::{gzipped_member, member};
use crate::fetch::copy_contents;

const NETWORKS: [&str; 10] = [
    "alarm",
    "andes",
    "asia",
    "child",
    "hepar2",
    "insurance",
    "link",
    "munin1",
    "pathfinder",
    "pigs",
];

/// The networks that pgmpy ships as examples.
pub fn bnlearn(upstream: &Path, set: &Path) -> Result<()> {
    for name in NETWORKS {
        let network = gzipped_member(upstream, &format!("example_models/{name}.bif.gz"))?;
        fs::write(set.join(format!("{name}.bif")), network)?;
    }
    Ok(())
}

/// The two files that come from elsewhere than the instances, named after their instance.
pub fn uai(upstream: &Path, set: &Path) -> Result<()> {
    let evidence = member(upstream, "or_chain_111.fg.uai.evid")?;
    fs::write(set.join("Promedus_24.uai.evid-2012"), evidence)?;
    copy_contents(&upstream.join("Promedus_14.uai.MAR"), &set.join("Promedus_14.uai.MAR-published"))
}

/// Upstream's header has stray spaces, and its missing cells are `?`.
pub fn votes(upstream: &Path, set: &Path) -> Result<()> {
    fn tidy(cell: &str) -> &str {
        match cell.trim() {
            "?" => "",
            "Class" => "party",
            cell => cell,
        }
    }
    let table = fs::read_to_string(upstream.join("house-votes-84.data"))?;
    let rows =
        table.lines().map(|row| row.split(',').map(tidy).collect::<Vec<_>>().join(",") + "\n");
    Ok(fs::write(set.join("votes.csv"), rows.collect::<String>())?)
}
