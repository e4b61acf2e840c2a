//! SHA-256 checks of downloaded and prepared files.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{MAIN_SEPARATOR, Path};

use anyhow::{Context, Result, ensure};
use ring::digest;
use walkdir::WalkDir;

use crate::gzip;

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

/// The SHA-256 of what `sha256sum` prints for the files below `folder`, given their relative paths
/// in byte order. Thousands of files then take one line of a manifest.
pub fn sha256_of_folder(folder: &Path) -> Result<String> {
    let mut files = BTreeMap::new();
    for entry in WalkDir::new(folder).follow_links(true) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let path = entry.path().strip_prefix(folder)?.to_string_lossy();
            files.insert(path.replace(MAIN_SEPARATOR, "/"), sha256(File::open(entry.path())?)?);
        }
    }
    let listing: String = files.iter().map(|(path, sum)| format!("{sum}  {path}\n")).collect();
    sha256(listing.as_bytes())
}

pub fn verify(reader: impl Read, expected: &str) -> Result<()> {
    compare(&sha256(reader)?, expected)
}

pub fn verify_folder(folder: &Path, expected: &str) -> Result<()> {
    compare(&sha256_of_folder(folder)?, expected)
}

fn compare(found: &str, expected: &str) -> Result<()> {
    ensure!(
        found.eq_ignore_ascii_case(expected),
        "its SHA-256 is {found}, but the manifest says {expected}"
    );
    Ok(())
}

/// Checks the listed parts of a set. A `.gz` file counts by its contents, since compressors differ.
pub fn verify_prepared<'a>(
    set: &Path,
    checksums: impl Iterator<Item = (&'a String, &'a String)>,
) -> Result<()> {
    let check = |path: &Path, expected| match path.extension() {
        _ if path.is_dir() => verify_folder(path, expected),
        Some(extension) if extension == "gz" => verify(gzip::open(path)?, expected),
        _ => verify(File::open(path)?, expected),
    };
    for (name, expected) in checksums {
        check(&set.join(name), expected).with_context(|| name.clone())?;
    }
    Ok(())
}
