//! Tagged corpora, which come in the column formats that `sp tag` reads.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use encoding_rs::mem::{encode_latin1_lossy, is_str_latin1};

use super::sorted_entries;

const CHUNKING_TEMPLATE: &str = include_str!("../../../../datasets/conll2000-template.txt");

/// Our template, beside upstream's unchanged files.
pub fn conll2000(_upstream: &Path, set: &Path) -> Result<()> {
    Ok(fs::write(set.join("template.txt"), CHUNKING_TEMPLATE)?)
}

/// Upstream's UTF-8 files in Latin-1, the encoding in which the shared task released them.
pub fn conll2002(upstream: &Path, set: &Path) -> Result<()> {
    for path in sorted_entries(upstream)? {
        let text = fs::read_to_string(&path)?;
        ensure!(is_str_latin1(&text), "{} has a character outside Latin-1", path.display());
        fs::write(set.join(path.strip_prefix(upstream)?), encode_latin1_lossy(&text))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fetch::tests::write_tree;

    #[test]
    fn spanish_becomes_latin_1_without_loss() -> Result<()> {
        let (upstream, set) = (tempfile::tempdir()?, tempfile::tempdir()?);
        write_tree(upstream.path(), &[("esp.train", "España NP B-LOC\n".as_bytes())])?;
        conll2002(upstream.path(), set.path())?;
        assert_eq!(fs::read(set.path().join("esp.train"))?, b"Espa\xf1a NP B-LOC\n");

        write_tree(upstream.path(), &[("esp.testa", "€ Zm O\n".as_bytes())])?;
        assert!(conll2002(upstream.path(), set.path()).is_err());
        Ok(())
    }
}
