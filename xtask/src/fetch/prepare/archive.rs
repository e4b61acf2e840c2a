//! Data packed inside upstream files: a member of a `.tar.gz`, and NumPy arrays in a pickle.

use std::io::{Read, read_to_string};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::GzDecoder;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_pickle::DeOptions;

use super::sorted_entries;
use crate::gzip;

/// The file whose path ends in `name`, from the one archive in `upstream`.
pub fn member(upstream: &Path, name: &str) -> Result<Vec<u8>> {
    let packed = |path: &PathBuf| path.extension().is_some_and(|end| end == "gz" || end == "tgz");
    let archive = sorted_entries(upstream)?.into_iter().find(packed).context("no archive")?;
    for entry in tar::Archive::new(gzip::open(&archive)?).entries()? {
        let mut entry = entry?;
        if entry.path()?.ends_with(name) {
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            return Ok(bytes);
        }
    }
    bail!("{} lacks {name}", archive.display())
}

/// The unpacked text of a member that is itself gzipped.
pub fn gzipped_member(upstream: &Path, name: &str) -> Result<String> {
    Ok(read_to_string(GzDecoder::new(&member(upstream, name)?[..]))?)
}

/// Reads a pickle as plain data. Nothing in it is run.
pub fn unpickle<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    Ok(serde_pickle::from_slice(bytes, DeOptions::new().replace_unresolved_globals())?)
}

/// The pickled state of a NumPy array. Its element type is lost, so the caller must know it.
#[derive(Deserialize)]
pub struct Array {
    _version: IgnoredAny,
    shape: Vec<usize>,
    _element_type: IgnoredAny,
    column_major: bool,
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
}

impl Array {
    /// The elements row by row, each decoded from its `N` bytes.
    pub fn elements<const N: usize, T>(&self, decode: fn([u8; N]) -> T) -> Result<Vec<T>> {
        ensure!(!self.column_major, "an array is stored column by column");
        let count: usize = self.shape.iter().product();
        ensure!(self.bytes.len() == N * count, "an array's elements are not {N} bytes long");
        Ok(self.bytes.as_chunks().0.iter().copied().map(decode).collect())
    }

    /// The length of a row.
    pub fn width(&self) -> usize {
        self.shape.iter().skip(1).product()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `numpy.array([[1, 2, 3], [4, 5, 6]], "u1")` in protocol 2, with the dtype's state left out.
    const PICKLE: &[u8] = b"\x80\x02cnumpy.core.multiarray\n_reconstruct\n\
        cnumpy\nndarray\nK\x00\x85U\x01b\x87R\
        (K\x01K\x02K\x03\x86cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R\
        \x89U\x06\x01\x02\x03\x04\x05\x06tb.";

    #[test]
    fn an_array_is_read_only_at_its_own_element_size() -> Result<()> {
        let array: Array = unpickle(PICKLE)?;
        assert_eq!(array.elements(u8::from_le_bytes)?, [1, 2, 3, 4, 5, 6]);
        assert_eq!(array.width(), 3);
        assert!(array.elements(u16::from_le_bytes).is_err());
        Ok(())
    }
}
