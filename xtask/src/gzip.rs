//! Streams of gzipped text.

use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::path::Path;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

/// The unpacked contents of `path`.
pub fn open(path: &Path) -> Result<BufReader<MultiGzDecoder<File>>> {
    let file = File::open(path).with_context(|| path.display().to_string())?;
    Ok(BufReader::new(MultiGzDecoder::new(file)))
}

/// Creates `path` with what `fill` writes, packed.
pub fn write(path: &Path, fill: impl FnOnce(&mut dyn std::io::Write) -> Result<()>) -> Result<()> {
    let mut packed = BufWriter::new(GzEncoder::new(File::create(path)?, Compression::default()));
    fill(&mut packed)?;
    packed.into_inner().map_err(|error| error.into_error())?.finish()?;
    Ok(())
}
