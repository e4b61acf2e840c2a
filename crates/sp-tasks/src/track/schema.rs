//! A tracker's model file. These types and array names are the format.

use std::path::Path;

use serde::{Deserialize, Serialize};
use sp_io::ModelFile;

use super::Tracker;
use super::calibrate::Settings;
use super::features::WEIGHTS;
use crate::Result;
use crate::training::Record;

const TASK: &str = "track";
const ARRAYS: [&str; 2] = ["weights.detections", "weights.tracklets"];

#[derive(Serialize, Deserialize)]
struct Header {
    settings: Settings,
    training: Record,
}

impl Tracker {
    /// Writes the model file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.to_model_file()?.save(path)
    }

    /// The model file, in memory.
    pub fn to_model_file(&self) -> Result<ModelFile> {
        let mut file = ModelFile::new(
            TASK,
            &Header { settings: self.settings.clone(), training: self.record.clone() },
        )?;
        ARRAYS.iter().zip(&self.weights).for_each(|(name, weights)| file.put(name, weights));
        Ok(file)
    }

    /// Reads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_model_file(&ModelFile::open(path)?)
    }

    /// Reads a model file that is already open.
    pub fn from_model_file(file: &ModelFile) -> Result<Self> {
        file.expect_task(TASK)?;
        let Header { settings, training } = file.header()?;
        let weights = [file.get::<f64>(ARRAYS[0])?, file.get(ARRAYS[1])?];
        if !settings.is_sound() || weights.iter().any(|weights| weights.len() != WEIGHTS) {
            return Err(file.damaged("its settings or weights are out of range"));
        }
        Ok(Self { settings, weights, record: training, window: None })
    }
}
