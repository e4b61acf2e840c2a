//! A predictor in a model file.

use std::marker::PhantomData;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sp_io::{ModelFile, Result};

use super::features::{Column, Encoder};
use super::space::Space;
use super::{Edges, Graph, Predictor, Task};
use crate::training::Record;

#[derive(Serialize, Deserialize)]
struct Header {
    training: Record,
    oracles: String,
    features: StoredEncoder,
    edge_features: StoredEncoder,
    edges: Edges,
    has_bare_labels: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredEncoder {
    is_named: bool,
    dense: usize,
    adds_bias: bool,
}

impl<T: Task> Predictor<T> {
    /// Writes the model file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.to_model_file()?.save(path)
    }

    /// Reads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_model_file(&ModelFile::open(path)?)
    }

    /// The model file, in memory.
    pub fn to_model_file(&self) -> Result<ModelFile> {
        let Space { parts, labels, has_bare_labels, edge_features, edges } = &self.space;
        let stored = |&Encoder { ref names, dense, adds_bias, .. }: &Encoder| StoredEncoder {
            is_named: names.is_some(),
            dense,
            adds_bias,
        };
        let header = Header {
            training: self.record.clone(),
            oracles: self.oracles.clone(),
            features: stored(parts),
            edge_features: stored(edge_features),
            edges: *edges,
            has_bare_labels: *has_bare_labels,
        };
        let mut file = ModelFile::new(T::NAME, &header)?;
        file.put("weights", &self.weights);
        file.put_strings("labels", labels);
        for (key, encoder) in [("features", parts), ("edge_features", edge_features)] {
            let columns = || encoder.columns.iter();
            file.put_strings(&format!("{key}.names"), encoder.names.iter().flatten());
            file.put(&format!("{key}.places"), &Vec::from_iter(columns().map(|c| c.place)));
            file.put(&format!("{key}.centres"), &Vec::from_iter(columns().map(|c| c.centre)));
            file.put(&format!("{key}.factors"), &Vec::from_iter(columns().map(|c| c.factor)));
        }
        Ok(file)
    }

    /// The predictor that a model file holds.
    pub fn from_model_file(file: &ModelFile) -> Result<Self> {
        file.expect_task(T::NAME)?;
        let header: Header = file.header()?;
        let space = Space {
            parts: get_encoder(file, "features", &header.features)?,
            labels: file.get_strings("labels")?,
            has_bare_labels: header.has_bare_labels,
            edge_features: get_encoder(file, "edge_features", &header.edge_features)?,
            edges: header.edges,
        };
        let weights: Vec<f64> = file.get("weights")?;
        let has_its_labels = match T::NAME == Graph::NAME {
            true => (2..=usize::from(u16::MAX)).contains(&space.labels.len()),
            false => space.labels.is_empty(),
        };
        if !has_its_labels || space.parts.width() == 0 || weights.len() != space.tables().end {
            return Err(file.damaged(MISFIT));
        }
        Ok(Self {
            space,
            weights,
            record: header.training,
            oracles: header.oracles,
            task: PhantomData,
        })
    }
}

const MISFIT: &str = "its arrays do not fit together";

fn get_encoder(file: &ModelFile, key: &str, stored: &StoredEncoder) -> Result<Encoder> {
    let names = file.get_strings(&format!("{key}.names"))?;
    let places = file.get::<u32>(&format!("{key}.places"))?.into_iter();
    let all =
        places.zip(file.get(&format!("{key}.centres"))?).zip(file.get(&format!("{key}.factors"))?);
    let columns =
        Vec::from_iter(all.map(|((place, centre), factor)| Column { place, centre, factor }));
    let &StoredEncoder { is_named, dense, adds_bias } = stored;
    let width = columns.len() + usize::from(adds_bias);
    let is_placed = columns.iter().all(|column| (column.place as usize) < width);
    if !is_placed || dense > width || (is_named && names.len() != columns.len()) {
        return Err(file.damaged(MISFIT));
    }
    Ok(Encoder::new(is_named.then_some(names), columns, dense, adds_bias))
}
