//! A mask file's values, before it is known what they mean.

use std::path::Path;

use image::{DynamicImage, ImageFormat};
use png::{BitDepth, ColorType};

use super::pictures::{decode, open, unreadable};
use crate::segment::picture::check_size;
use crate::{Error, Result};

const THRESHOLD_HELP: &str = "save masks as PNG, drawn and resized without smoothing; or for two classes pass --threshold 128";

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    /// With 1, 8 or 16 bits. Levels of fewer than 8 are spread from 0 to 255.
    Grey(u8),
    /// Red, green and blue for each index.
    Palette(Vec<u8>),
    Rgb,
}

pub struct RawMask {
    pub width: usize,
    pub height: usize,
    pub kind: Kind,
    /// The distinct levels, palette indices, or colours as `0xRRGGBB`.
    pub values: Vec<u32>,
    /// For each pixel, its place in `values`.
    pub places: Vec<u8>,
}

pub fn pack([r, g, b]: [u8; 3]) -> u32 {
    u32::from_be_bytes([0, r, g, b])
}

pub fn unpack(colour: u32) -> [u8; 3] {
    let [_, rgb @ ..] = colour.to_be_bytes();
    rgb
}

pub fn is_grey(colour: u32) -> bool {
    colour == (colour & 255) * 0x01_01_01
}

pub fn palette_colour(palette: &[u8], index: u32) -> u32 {
    palette.as_chunks().0.get(index as usize).map_or(0, |&rgb| pack(rgb))
}

pub fn soft_edges(sign: &str) -> Error {
    Error::new(format!("this mask has soft edges: {sign}")).with_help(THRESHOLD_HELP)
}

impl Kind {
    /// As a viewer shows the value.
    pub fn colour(&self, value: u32) -> u32 {
        match self {
            Self::Grey(bits) => 0x01_01_01 * if *bits == 16 { value >> 8 } else { value },
            Self::Palette(palette) => palette_colour(palette, value),
            Self::Rgb => value,
        }
    }
}

impl RawMask {
    /// With a threshold, the result is grey, and holds 0 and 255.
    pub fn read(path: &Path, threshold: Option<u8>) -> Result<Self> {
        Self::decode(path, threshold).map_err(|error| error.in_file(path))
    }

    fn decode(path: &Path, threshold: Option<u8>) -> Result<Self> {
        let (reader, format) = open(path)?;
        if format == ImageFormat::Jpeg && threshold.is_none() {
            return Err(Error::new("this mask is a JPEG, whose compression blurs the labels")
                .with_help(THRESHOLD_HELP));
        }
        let mut is_one_bit = false;
        if format == ImageFormat::Png {
            let png =
                png::Decoder::new(open(path)?.0.into_inner()).read_info().map_err(unreadable)?;
            if png.info().color_type == ColorType::Indexed && threshold.is_none() {
                return Self::of_palette(png);
            }
            is_one_bit = png.info().bit_depth == BitDepth::One;
        }
        let image = decode(reader)?;
        let size = (image.width() as usize, image.height() as usize);
        let (kind, values) = values_of(image, is_one_bit);
        let Some(level) = threshold else { return Self::new(size, kind, values.into_iter()) };
        let is_bright = |&value: &u32| unpack(kind.colour(value)).iter().any(|&part| part >= level);
        Self::new(size, Kind::Grey(8), values.iter().map(|value| 255 * u32::from(is_bright(value))))
    }

    /// The `image` crate would turn the indices into colours.
    fn of_palette(mut png: png::Reader<impl std::io::BufRead + std::io::Seek>) -> Result<Self> {
        let (width, height) = (png.info().width as usize, png.info().height as usize);
        check_size(width, height)?;
        let mut bytes = vec![0; png.output_buffer_size().unwrap_or(0)];
        let frame = png.next_frame(&mut bytes).map_err(unreadable)?;
        let (bits, palette) =
            (frame.bit_depth as usize, png.info().palette.as_deref().unwrap_or_default());
        if (frame.width as usize, frame.height as usize) != (width, height) {
            return Err(unreadable("its first frame does not fill it"));
        }
        let indices = bytes.chunks(frame.line_size).flat_map(|line| {
            (0..width).map(move |x| {
                u32::from(line[x * bits / 8]) >> (8 - bits - x * bits % 8) & ((1 << bits) - 1)
            })
        });
        Self::new((width, height), Kind::Palette(palette.to_vec()), indices)
    }

    fn new(
        (width, height): (usize, usize),
        kind: Kind,
        pixels: impl Iterator<Item = u32>,
    ) -> Result<Self> {
        let (mut values, mut places, mut place) =
            (Vec::new(), Vec::with_capacity(width * height), 0);
        for value in pixels {
            if values.get(place) != Some(&value) {
                place = values.iter().position(|&known| known == value).unwrap_or(values.len());
                values.extend((place == values.len()).then_some(value));
            }
            places.push(
                u8::try_from(place).map_err(|_| soft_edges("it holds more than 256 values"))?,
            );
        }
        Ok(Self { width, height, kind, values, places })
    }

    /// For each value: its pixels, and those of them that have it to the right and below as well.
    pub fn solidity(&self) -> Vec<[u64; 2]> {
        let mut counts = vec![[0; 2]; self.values.len()];
        let rows = self.places.chunks(self.width);
        for (row, below) in rows.clone().zip(rows.skip(1)) {
            for (pair, &below) in row.windows(2).zip(below) {
                let [all, solid] = &mut counts[usize::from(pair[0])];
                *all += 1;
                *solid += u64::from(pair[0] == pair[1] && pair[0] == below);
            }
        }
        counts
    }
}

/// Transparency is ignored, unless it is all that varies, as in a layer painted with one colour.
fn values_of(image: DynamicImage, is_one_bit: bool) -> (Kind, Vec<u32>) {
    let form = image.color();
    let is_wide = form.bytes_per_pixel() > form.channel_count();
    let (kind, values): (_, Vec<u32>) = match (form.has_color(), is_wide) {
        (true, _) => (Kind::Rgb, image.to_rgb8().pixels().map(|pixel| pack(pixel.0)).collect()),
        (false, true) => {
            (Kind::Grey(16), image.to_luma16().iter().map(|&level| level.into()).collect())
        }
        (false, false) => (
            Kind::Grey(if is_one_bit { 1 } else { 8 }),
            image.to_luma8().iter().map(|&level| level.into()).collect(),
        ),
    };
    if form.has_alpha() && values.iter().all(|&value| value == values[0]) {
        let alphas =
            Vec::from_iter(image.to_luma_alpha8().pixels().map(|pixel| u32::from(pixel[1])));
        if alphas.iter().any(|&alpha| alpha != alphas[0]) {
            return (Kind::Grey(8), alphas);
        }
    }
    (kind, values)
}
