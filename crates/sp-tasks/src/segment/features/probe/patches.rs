//! A picture as an encoder's vectors.

use sp_encoders::ImageEncoder;
use sp_features::{add_scaled, probe};

use crate::Result;
use crate::segment::features::resample::{between, shrink};
use crate::segment::{FeatureMap, Picture};

/// A square of the working size has a patch for so many pixels of its side.
const PIXELS_A_PATCH: usize = 18;
/// Attention costs the square of the patches.
const MAX_PATCHES: usize = 4096;
/// Enlarging a picture until a patch covers fewer of its pixels than this shows nothing more.
const LEAST_AREA: usize = 16;

/// Columns and rows. Pictures of any proportions get about the same number of patches.
fn grid((width, height): (usize, usize), size: usize) -> [usize; 2] {
    let patches =
        (size / PIXELS_A_PATCH).pow(2).min(width * height / LEAST_AREA).clamp(1, MAX_PATCHES);
    let count = |own: usize, other: usize| {
        (patches as f64 * own as f64 / other as f64).sqrt().round() as usize
    };
    [count(width, height), count(height, width)].map(|count| count.clamp(1, patches))
}

pub(super) fn encode(
    encoder: &dyn ImageEncoder,
    picture: &Picture,
    size: usize,
) -> Result<FeatureMap> {
    let [columns, rows] = grid(picture.size(), size);
    let pixels = resized(picture, (columns * encoder.patch(), rows * encoder.patch()));
    let vectors = encoder.encode(&pixels, columns, rows)?;
    let mut map = FeatureMap::new(columns, rows, encoder.channels(), vectors)?;
    probe::pool(&mut map.values, map.channels);
    Ok(map)
}

/// Averages where it shrinks, and interpolates where it enlarges.
fn resized(picture: &Picture, to: (usize, usize)) -> Vec<[f32; 3]> {
    let small = (to.0.min(picture.width), to.1.min(picture.height));
    let values = shrink(picture.pixels.as_flattened(), 3, picture.size(), small);
    let taps = |at: usize, to: usize, from: usize| {
        between((at as f32 + 0.5) * from as f32 / to as f32, from)
    };
    let pixel = |place: usize| {
        let mut pixel = [0.0; 3];
        for (v, down) in taps(place / to.0, to.1, small.1) {
            for (u, across) in taps(place % to.0, to.0, small.0) {
                add_scaled(&mut pixel, down * across / 65535.0, &values[(v * small.0 + u) * 3..]);
            }
        }
        pixel
    };
    (0..to.0 * to.1).map(pixel).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pictures_of_any_shape_get_a_bounded_grid() {
        assert_eq!(grid((500, 375), 512), [32, 24]);
        assert_eq!(grid((3000, 4000), 512), [24, 32]);
        assert_eq!(grid((1, 1), 1), [1, 1]);
        assert_eq!(grid((1_000_000, 2), 4096), [MAX_PATCHES, 1]);
    }
}
