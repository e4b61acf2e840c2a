//! One language of XL-WA: tab-separated lines of English, translation and links.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::{links_line, pair_line, write_gold};
use crate::fetch::copy_contents;
use crate::gzip;

pub fn prepare(upstream: &Path, set: &Path) -> Result<()> {
    copy_contents(&upstream.join("LICENSE.txt"), &set.join("LICENSE.txt"))?;
    // Upstream's own training links are automatic, so its development split is our training gold.
    write_gold(set, "train", &read(&upstream.join("dev.tsv"))?)?;
    write_gold(set, "test", &read(&upstream.join("test.tsv"))?)?;
    let unlabelled: String =
        read(&upstream.join("train.tsv"))?.into_iter().map(|(text, _)| text).collect();
    gzip::write(&set.join("parallel.txt.gz"), |out| Ok(out.write_all(unlabelled.as_bytes())?))
}

/// Each pair's line of text and line of links.
fn read(path: &Path) -> Result<Vec<(String, String)>> {
    let convert = |line: &str| {
        let [source, target, links] = line.split('\t').collect::<Vec<_>>()[..] else {
            bail!("`{line}` does not have three columns");
        };
        let links = links.split_whitespace().map(|link| {
            let (i, j) = link.split_once('-').with_context(|| format!("`{link}` is not a link"))?;
            Ok(((i.parse()?, j.parse()?), true))
        });
        Ok((pair_line(source, target), links_line(&links.collect::<Result<_>>()?)))
    };
    let pairs: Result<_> = fs::read_to_string(path)?.lines().map(convert).collect();
    pairs.with_context(|| path.display().to_string())
}
