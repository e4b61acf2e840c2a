//! A tracker's model file. These types and array names are the format.

use std::path::Path;

use serde::{Deserialize, Serialize};
use sp_io::ModelFile;

use super::Tracker;
use super::calibrate::Settings;
use super::features::WEIGHTS;
use crate::Result;
use crate::training::{Record, Trained};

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
        if !settings.is_sound() {
            return Err(file.damaged("its settings are out of range"));
        }
        let weights = [read_weights(file, ARRAYS[0])?, read_weights(file, ARRAYS[1])?];
        Ok(Self::new(settings, weights, training))
    }
}

fn read_weights(file: &ModelFile, name: &str) -> Result<Vec<f64>> {
    let weights = file.get::<f64>(name)?;
    if weights.len() != WEIGHTS || !weights.iter().all(|weight| weight.is_finite()) {
        return Err(file.damaged("its weights are out of range"));
    }
    Ok(weights)
}

/// What a checkpoint keeps of the first flow.
pub(super) fn first_flow_file(flow: &Trained) -> Result<ModelFile> {
    let mut file = ModelFile::new(TASK, &flow.record)?;
    file.put(ARRAYS[0], &flow.weights);
    Ok(file)
}

pub(super) fn read_first_flow(file: &ModelFile) -> Result<Trained> {
    Ok(Trained { weights: read_weights(file, ARRAYS[0])?, record: file.header()? })
}
