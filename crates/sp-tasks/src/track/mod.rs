//! Tracking by detection. Tracks are units of flow through a network whose costs are learned.
//!
//! ```
//! use sp_tasks::Training;
//! use sp_tasks::track::{Scores, Tracker, demo};
//!
//! // From files, the sequences are `track::read_sequences("train", Encoding::default())?`.
//! let tracker = Tracker::builder().fit(&[demo::sequence(0, 200)], Training::new())?;
//! let video = demo::sequence(1, 100);
//! let boxes = tracker.track(&video.detections)?;
//! assert!(Scores::of(&video.truth, &boxes)?.idf1() > 0.8);
//! # Ok::<(), sp_tasks::Error>(())
//! ```

mod batch;
mod boxes;
mod builder;
mod calibrate;
pub mod demo;
mod draw;
mod evaluate;
mod features;
mod format;
mod metrics;
mod model;
mod review;
mod schema;
mod smooth;
mod tracker;
mod truth;
mod windows;

pub use self::batch::Batch;
pub use self::boxes::{Detection, Rect, Sequence, TrackBox};
pub use self::builder::TrackerBuilder;
pub use self::draw::draw;
pub use self::evaluate::{Evaluation, evaluate};
pub use self::format::{read_detections, read_sequences, read_tracks};
pub use self::metrics::Scores;
pub use self::review::review;
pub use self::tracker::Tracker;

/// The most frames in a row that a track may go unseen.
const MAX_GAP: u32 = 1000;
