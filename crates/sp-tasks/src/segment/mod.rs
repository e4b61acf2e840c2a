//! Image segmentation with a pairwise field over pixels or superpixels.
//!
//! ```
//! use sp_tasks::Training;
//! use sp_tasks::segment::{Dataset, Mask, Picture, Segmenter};
//!
//! // A red square on green, with its left side at this column.
//! let scene = |left: usize| -> sp_tasks::Result<(Picture, Mask)> {
//!     let inside = |k: usize| (left..left + 9).contains(&(k % 24)) && (5..14).contains(&(k / 24));
//!     let colour = |k| if inside(k) { [200, 40, 40] } else { [60, 160, 60] };
//!     let picture = Picture::from_rgb8(24, 20, &Vec::from_iter((0..480).flat_map(colour)))?;
//!     Ok((picture, Mask::new(24, 20, (0..480).map(|k| inside(k).into()).collect())?))
//! };
//! let data = Dataset::new(vec![scene(1)?, scene(8)?, scene(14)?])?;
//! let segmenter = Segmenter::builder().feature_steps(30).fit(&data, Training::new())?;
//! let (picture, mask) = scene(5)?;
//! assert_eq!(segmenter.segment(&picture)?, mask);
//! # Ok::<(), sp_tasks::Error>(())
//! ```
//!
//! From files, the data is `Folders::new("images", "masks").open()?`.

mod batch;
mod builder;
mod dataset;
pub mod demo;
mod evaluate;
mod features;
mod field;
mod format;
mod metrics;
mod model;
mod network;
mod overlay;
mod picture;
mod review;
mod schema;
mod scored;
mod segmenter;
mod windows;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

pub use self::batch::Batch;
pub use self::builder::SegmenterBuilder;
pub use self::dataset::{Dataset, Folders};
pub use self::evaluate::{Evaluation, evaluate};
pub use self::field::Coupling;
pub use self::format::{MaskOptions, Void};
pub use self::metrics::Scores;
pub use self::picture::{FeatureMap, Mask, Picture, VOID};
pub use self::review::review;
pub use self::scored::{Probabilities, Scored};
pub use self::segmenter::Segmenter;

/// A label is a byte, and one value is [`VOID`].
const MAX_CLASSES: usize = 255;
/// Of a picture or a mask. It takes about ten bytes a pixel to read one.
const MAX_PIXELS: usize = 250_000_000;
/// The channels of users' own features.
const MAX_FEATURES: usize = 4096;

/// Does `count` jobs in parallel. An error is that of the first job that fails, whichever thread
/// meets one first, and later jobs are not begun.
fn in_order<T: Send>(
    count: usize,
    job: impl Fn(usize) -> crate::Result<T> + Sync,
) -> crate::Result<Vec<T>> {
    let failed = AtomicUsize::new(usize::MAX);
    let needed = (0..count).into_par_iter().filter(|&place| place < failed.load(Relaxed));
    let results =
        needed.map(|place| job(place).inspect_err(|_| _ = failed.fetch_min(place, Relaxed)));
    results.collect::<Vec<_>>().into_iter().collect()
}
