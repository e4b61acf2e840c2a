//! SHA-256 checks of downloaded and prepared files.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;
use ring::digest;

use super::manifest::Checksums;

/// The SHA-256 of all that `reader` gives, in hexadecimal.
pub fn sha256(reader: impl Read) -> Result<String> {
    let mut reader = BufReader::new(reader);
    let mut state = digest::Context::new(&digest::SHA256);
    while let block @ [_, ..] = reader.fill_buf()? {
        state.update(block);
        let length = block.len();
        reader.consume(length);
    }
    Ok(state.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect())
}

pub fn verify(reader: impl Read, expected: &str) -> Result<()> {
    let found = sha256(reader)?;
    ensure!(
        found.eq_ignore_ascii_case(expected),
        "its SHA-256 is {found}, but the manifest says {expected}"
    );
    Ok(())
}

/// Checks the listed files of a set. A `.gz` file counts by its contents, since compressors differ.
pub fn verify_prepared(set: &Path, checksums: &Checksums) -> Result<()> {
    for (name, expected) in checksums {
        let file = File::open(set.join(name)).with_context(|| name.clone())?;
        let verdict = if name.ends_with(".gz") {
            verify(MultiGzDecoder::new(file), expected)
        } else {
            verify(file, expected)
        };
        verdict.with_context(|| name.clone())?;
    }
    Ok(())
}
