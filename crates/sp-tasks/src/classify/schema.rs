//! A classifier in a model file.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sp_io::{ModelFile, Result};

use super::Classifier;
use super::classifier::Sets;
use super::features::{Feature, Scaling};
use super::format::{Column, Columns, Dialect, Kind, Layout};
use super::labels::Labels;
use crate::training::Record;

const TASK: &str = "classify";

#[derive(Serialize, Deserialize)]
struct Header {
    training: Record,
    has_probabilities: bool,
    dense_features: usize,
    constant: f64,
    /// `None` for LIBSVM.
    table: Option<Dialect>,
    /// `None` for one of K.
    sets: Option<StoredSets>,
}

#[derive(Serialize, Deserialize)]
struct StoredSets {
    all_pairs: bool,
    may_be_empty: bool,
}

/// The codes of `columns.kinds`.
const NUMBER: u8 = 0;
const CATEGORY: u8 = 1;
const LABEL: u8 = 2;
const IGNORED: u8 = 3;

impl Classifier {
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
        let table = match &*self.layout {
            Layout::Table(columns) => Some(columns),
            Layout::Libsvm => None,
        };
        let header = Header {
            training: self.record.clone(),
            has_probabilities: self.has_probabilities,
            dense_features: self.scaling.dense,
            constant: self.scaling.constant,
            table: table.map(|table| table.dialect.clone()),
            sets: self.sets.as_ref().map(|&Sets { all_pairs, may_be_empty, .. }| StoredSets {
                all_pairs,
                may_be_empty,
            }),
        };
        let mut file = ModelFile::new(TASK, &header)?;
        let features = || self.scaling.features.iter();
        file.put("weights", &self.weights);
        file.put_strings("labels", self.labels());
        file.put("features.indices", &Vec::from_iter(features().map(|feature| feature.index)));
        file.put("features.centres", &Vec::from_iter(features().map(|feature| feature.centre)));
        file.put("features.factors", &Vec::from_iter(features().map(|feature| feature.factor)));
        let pairs = self.sets.iter().flat_map(|sets| sets.structure.pairs());
        file.put("pairs", &Vec::from_iter(pairs.flat_map(|&(a, b)| [a, b])));
        table.inspect(|table| put_columns(&mut file, &table.columns));
        Ok(file)
    }

    /// The classifier that a model file holds.
    pub fn from_model_file(file: &ModelFile) -> Result<Self> {
        file.expect_task(TASK)?;
        let header: Header = file.header()?;
        let misfit = || file.damaged("its arrays do not fit together");
        let labels = Labels::from_iter(file.get_strings("labels")?);
        let indices = file.get::<u32>("features.indices")?.into_iter();
        let (centres, factors) = (file.get("features.centres")?, file.get("features.factors")?);
        let features = indices.zip(centres).zip(factors);
        let features = Vec::from_iter(features.map(|((index, centre), factor)| Feature {
            index,
            centre,
            factor,
        }));
        if header.dense_features > features.len() || labels.names().is_empty() {
            return Err(misfit());
        }
        let pairs =
            Vec::from_iter(file.get::<u32>("pairs")?.as_chunks().0.iter().map(|&[a, b]| (a, b)));
        let sets = header.sets.map(|StoredSets { all_pairs, may_be_empty }| {
            Sets::new(labels.names().len(), (!all_pairs).then_some(pairs), may_be_empty)
        });
        let layout = match header.table {
            Some(dialect) => Layout::Table(Columns { columns: get_columns(file)?, dialect }),
            None => Layout::Libsvm,
        };
        let classifier = Self {
            layout: Arc::new(layout),
            scaling: Scaling::new(features, header.dense_features, header.constant),
            labels,
            sets: sets.transpose().map_err(|_| misfit())?,
            weights: file.get("weights")?,
            record: header.training,
            has_probabilities: header.has_probabilities,
        };
        let pairs = classifier.sets.as_ref().map_or(0, |sets| sets.structure.pairs().len());
        let fits = classifier.weights.len() == classifier.shape().first_pair() + pairs;
        if fits { Ok(classifier) } else { Err(misfit()) }
    }
}

fn put_columns(file: &mut ModelFile, columns: &[Column]) {
    let (mut kinds, mut means, mut sizes, mut categories) = (vec![], vec![], vec![], vec![]);
    for column in columns {
        match &column.kind {
            Kind::Number { mean } => {
                kinds.push(NUMBER);
                means.push(*mean);
            }
            Kind::Category(names) => {
                kinds.push(CATEGORY);
                sizes.push(names.len() as u32);
                categories.extend(names);
            }
            Kind::Label => kinds.push(LABEL),
            Kind::Ignored => kinds.push(IGNORED),
        }
    }
    file.put_strings("columns.names", columns.iter().map(|column| &column.name));
    file.put("columns.kinds", &kinds);
    file.put("columns.means", &means);
    file.put("columns.sizes", &sizes);
    file.put_strings("columns.categories", categories);
}

fn get_columns(file: &ModelFile) -> Result<Vec<Column>> {
    let mut means = file.get("columns.means")?.into_iter();
    let mut sizes = file.get::<u32>("columns.sizes")?.into_iter();
    let mut categories = file.get_strings("columns.categories")?.into_iter();
    let column = |(name, code)| {
        let kind = match code {
            NUMBER => Kind::Number { mean: means.next()? },
            CATEGORY => Kind::Category(categories.by_ref().take(sizes.next()? as usize).collect()),
            LABEL => Kind::Label,
            IGNORED => Kind::Ignored,
            _ => return None,
        };
        Some(Column { name, kind })
    };
    let coded =
        file.get_strings("columns.names")?.into_iter().zip(file.get::<u8>("columns.kinds")?);
    coded
        .map(column)
        .collect::<Option<_>>()
        .ok_or_else(|| file.damaged("its columns make no sense"))
}
