//! A trained model of any task, and its file.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyType;
use sp_io::ModelFile;
use sp_tasks::align::Aligner;
use sp_tasks::classify::Classifier;
use sp_tasks::custom::{Flow, Graph, Match, Predictor};
use sp_tasks::segment::Segmenter;
use sp_tasks::sp_encoders::{open_image, open_text};
use sp_tasks::tag::Tagger;
use sp_tasks::track::Tracker;

use crate::error::{Result, invalid};
use crate::job::Runner;

/// The array in which an estimator keeps what only Python knows. The command passes it over.
const STATE: &str = "python.state";

#[pyclass(frozen, module = "structpred._native")]
pub struct Model(pub Trained);

macro_rules! tasks {
    ($($variant:ident($kind:ty) = $name:literal $(, $getter:ident)?;)*) => {
        pub enum Trained {
            $($variant(Box<$kind>),)*
        }

        $(impl From<$kind> for Trained {
            fn from(model: $kind) -> Self {
                Self::$variant(Box::new(model))
            }
        })*

        impl Model {
            $($(pub fn $getter(&self) -> Result<&$kind> {
                let Trained::$variant(model) = &self.0 else {
                    return Err(invalid(concat!("this is no model of `", $name, "`")));
                };
                Ok(model)
            })?)*

            fn read(file: &ModelFile, task: &str) -> Result<Self> {
                match task {
                    $($name => Ok(Self(<$kind>::from_model_file(file)?.into())),)*
                    _ => Err(invalid(format!("there is no task {task:?}"))),
                }
            }

            fn file(&self) -> Result<ModelFile> {
                Ok(match &self.0 { $(Trained::$variant(model) => model.to_model_file()?,)* })
            }
        }

        #[pymethods]
        impl Model {
            #[new]
            fn from_bytes(bytes: &[u8]) -> Result<Self> {
                let file = ModelFile::from_bytes(bytes)?;
                Self::read(&file, file.task())
            }

            fn __reduce__<'py>(&self, py: Python<'py>) -> Result<(Bound<'py, PyType>, (Vec<u8>,))> {
                Ok((py.get_type::<Self>(), (self.file()?.to_bytes(),)))
            }

            /// The model, and the estimator's state if the file has one.
            #[staticmethod]
            fn load(path: PathBuf, task: &str) -> Result<(Self, Option<Vec<u8>>)> {
                let file = ModelFile::open(path)?;
                Ok((Self::read(&file, task)?, file.has(STATE).then(|| file.get(STATE)).transpose()?))
            }

            fn save(&self, path: PathBuf, state: &[u8], force: bool) -> Result<()> {
                let mut file = self.file()?;
                file.put(STATE, state);
                Ok(if force { file.save_over(path) } else { file.save(path) }?)
            }

            /// The same model, with this copy of its encoder.
            fn with_encoder(&self, py: Python, name: &str, runner: Runner) -> Result<Self> {
                runner.run(py, |progress| {
                    Ok(Self(match &self.0 {
                        Trained::Align(own) => own.clone().with_encoder(open_text(name, progress)?)?.into(),
                        _ => self.segmenter()?.clone().with_encoder(open_image(name, progress)?)?.into(),
                    }))
                })
            }

            /// As JSON.
            fn summary(&self) -> String {
                serde_json::json!(match &self.0 { $(Trained::$variant(model) => model.summary(),)* }).to_string()
            }

            fn settings(&self) -> Vec<(String, String)> {
                match &self.0 { $(Trained::$variant(model) => model.describe(),)* }
            }

            fn named_weights(&self) -> Vec<(String, f64)> {
                match &self.0 { $(Trained::$variant(model) => model.named_weights(),)* }
            }

            fn labels(&self) -> &[String] {
                match &self.0 {
                    Trained::Tag(model) => model.labels(),
                    Trained::Classify(model) => model.labels(),
                    Trained::Segment(model) => model.classes(),
                    Trained::Graph(model) => model.labels(),
                    _ => &[],
                }
            }

            fn is_multi_label(&self) -> bool {
                self.classifier().is_ok_and(Classifier::is_multi_label)
            }
        }
    };
}

tasks! {
    Align(Aligner) = "align", aligner;
    Classify(Classifier) = "classify", classifier;
    Flow(Predictor<Flow>) = "flow";
    Graph(Predictor<Graph>) = "graph", of_graphs;
    Match(Predictor<Match>) = "match";
    Segment(Segmenter) = "segment", segmenter;
    Tag(Tagger) = "tag", tagger;
    Track(Tracker) = "track", tracker;
}
