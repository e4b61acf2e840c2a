//! What `train` and `inspect` need of any task's model.

use sp_io::{ModelFile, Result};
use sp_learn::Summary;
use sp_tasks::{align, classify, custom, segment, tag, track};

pub trait Trained: Sized {
    fn from_model_file(file: &ModelFile) -> Result<Self>;
    fn to_model_file(&self) -> Result<ModelFile>;
    fn summary(&self) -> &Summary;
    fn describe(&self) -> Vec<(String, String)>;
    fn named_weights(&self) -> Vec<(String, f64)>;
}

/// The library's models have these methods as their own, so that users need import no trait.
macro_rules! forward {
    () => {
        fn from_model_file(file: &ModelFile) -> Result<Self> {
            Self::from_model_file(file)
        }

        fn to_model_file(&self) -> Result<ModelFile> {
            self.to_model_file()
        }

        fn summary(&self) -> &Summary {
            self.summary()
        }

        fn describe(&self) -> Vec<(String, String)> {
            self.describe()
        }

        fn named_weights(&self) -> Vec<(String, f64)> {
            self.named_weights()
        }
    };
}

impl Trained for align::Aligner {
    forward!();
}

impl Trained for tag::Tagger {
    forward!();
}

impl Trained for classify::Classifier {
    forward!();
}

impl<T: custom::Task> Trained for custom::Predictor<T> {
    forward!();
}

impl Trained for segment::Segmenter {
    forward!();
}

impl Trained for track::Tracker {
    forward!();
}
