//! Writes PNG files, and knows them again.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use sp_io::Output;

use crate::segment::Picture;
use crate::{Error, Result};

/// The key and the text by which a file says that it can be computed again.
const MARK: [&str; 2] = ["Software", "sp segment"];

pub(super) struct Png<'a> {
    pub size: (usize, usize),
    pub colour: png::ColorType,
    pub depth: png::BitDepth,
    /// Red, green and blue for each index.
    pub palette: Option<&'a [u8]>,
    /// Whether it gets the [`MARK`].
    pub is_result: bool,
}

impl Png<'_> {
    pub(super) fn write(&self, data: &[u8], path: &Path) -> Result<()> {
        let bytes = self.encode(data).map_err(|error| Error::new(error.to_string()).in_file(path));
        let mut output = Output::create(path)?;
        output.write_all(&bytes?)?;
        output.commit()
    }

    fn encode(&self, data: &[u8]) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size.0 as u32, self.size.1 as u32);
        encoder.set_color(self.colour);
        encoder.set_depth(self.depth);
        encoder.set_compression(png::Compression::Fast);
        if let Some(palette) = self.palette {
            encoder.set_palette(palette);
        }
        if self.is_result {
            encoder.add_text_chunk(MARK[0].into(), MARK[1].into())?;
        }
        let mut writer = encoder.write_header()?;
        writer.write_image_data(data)?;
        writer.finish()?;
        Ok(bytes)
    }
}

/// Whether a file is a PNG that has the [`MARK`].
pub(crate) fn is_own_png(path: &Path) -> bool {
    let read = || png::Decoder::new(BufReader::new(File::open(path).ok()?)).read_info().ok();
    read().is_some_and(|png| {
        let texts = &png.info().uncompressed_latin1_text;
        texts.iter().any(|chunk| [&chunk.keyword, &chunk.text] == MARK)
    })
}

impl Picture {
    /// Writes a PNG file of 8 bits a colour, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write(path.as_ref(), false)
    }

    pub(in crate::segment) fn write(&self, path: &Path, is_result: bool) -> Result<()> {
        let (colour, depth) = (png::ColorType::Rgb, png::BitDepth::Eight);
        Png { size: self.size(), colour, depth, palette: None, is_result }
            .write(&self.to_rgb8(), path)
    }
}
