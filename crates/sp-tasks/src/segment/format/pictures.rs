//! PNG, JPEG and TIFF files, read as a viewer shows them.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};
use sp_io::Output;

use crate::segment::Picture;
use crate::segment::picture::check_size;
use crate::{Error, Result};

pub fn unreadable(cause: impl std::fmt::Display) -> Error {
    let cause = cause.to_string().replace(char::is_control, " ");
    Error::new(format!("this picture cannot be read: {}", cause.trim()))
        .with_help("save it again as PNG, JPEG or TIFF")
}

/// Goes by the file's contents, whatever its name says.
pub fn open(path: &Path) -> Result<(ImageReader<BufReader<File>>, ImageFormat)> {
    let reader = ImageReader::new(BufReader::new(File::open(path)?)).with_guessed_format()?;
    let format = reader.format().ok_or_else(|| unreadable("it is no PNG, JPEG or TIFF file"))?;
    Ok((reader, format))
}

/// Turns the picture as its EXIF data asks.
pub fn decode(mut reader: ImageReader<BufReader<File>>) -> Result<DynamicImage> {
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(16 * crate::segment::MAX_PIXELS as u64);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(unreadable)?;
    let (width, height) = decoder.dimensions();
    check_size(width as usize, height as usize)?;
    let orientation = decoder.orientation().map_err(unreadable)?;
    let mut image =
        DynamicImage::from_decoder(decoder).map_err(|error: ImageError| unreadable(error))?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// `palette` has red, green and blue for each index.
pub fn write_png(
    path: &Path,
    (width, height): (usize, usize),
    (colour, depth): (png::ColorType, png::BitDepth),
    palette: Option<&[u8]>,
    data: &[u8],
) -> Result<()> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    encoder.set_compression(png::Compression::Fast);
    palette.inspect(|&palette| encoder.set_palette(palette.to_vec()));
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(data)?;
        writer.finish()
    });
    written.map_err(|error| Error::new(error.to_string()).in_file(path))?;
    let mut output = Output::create(path)?;
    output.write_all(&bytes)?;
    output.commit()
}

impl Picture {
    /// Reads a PNG, JPEG or TIFF file. It is turned as its EXIF data asks, and laid on white.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let image = open(path)
            .and_then(|(reader, _)| decode(reader))
            .map_err(|error| error.in_file(path))?;
        let (width, height) = (image.width() as usize, image.height() as usize);
        if let DynamicImage::ImageRgb8(image) = &image {
            return Self::from_rgb8(width, height, image);
        }
        let on_white = |&[r, g, b, alpha]: &[u16; 4]| {
            [r, g, b].map(|value| !((u32::from(!value) * u32::from(alpha) / 65535) as u16))
        };
        let pixels = image.into_rgba16().as_chunks().0.iter().map(on_white).collect();
        Ok(Self { width, height, pixels, features: None })
    }

    /// Writes a PNG file of 8 bits a colour, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let form = (png::ColorType::Rgb, png::BitDepth::Eight);
        write_png(path.as_ref(), self.size(), form, None, &self.to_rgb8())
    }
}
