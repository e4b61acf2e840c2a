//! An encoder's files, in a folder or on Hugging Face.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;
use sp_core::Progress;
use sp_io::{Error, Result, quoted, visible};

use super::weights::Weights;
use crate::Identity;
use crate::hub::{CONFIG, Hub, Snapshot};

const WEIGHTS: &str = "model.safetensors";

pub struct Source<'a> {
    name: String,
    place: Place,
    config: Value,
    progress: &'a dyn Progress,
}

enum Place {
    Folder(PathBuf),
    Hub(Box<Snapshot>),
}

impl<'a> Source<'a> {
    /// Reads the configuration alone, so that no weights are fetched for a model of the wrong kind.
    pub fn find(name: &str, progress: &'a dyn Progress) -> Result<Self> {
        let path = Path::new(name);
        let (name, place) = if path.is_dir() {
            let folder = path.canonicalize().map_err(|error| Error::io(path, error))?;
            (folder.to_string_lossy().into_owned(), Place::Folder(folder))
        } else if path.exists() {
            return Err(Error::new("an encoder is a folder, and this is a file")
                .in_file(path)
                .with_help(format!("name the folder that holds {CONFIG} and {WEIGHTS}")));
        } else {
            let snapshot = Hub::from_env()?.snapshot(name, progress)?;
            (snapshot.name.clone(), Place::Hub(Box::new(snapshot)))
        };
        let mut source = Self { name, place, config: Value::Null, progress };
        let path = source.file(CONFIG)?;
        let text = std::fs::read_to_string(&path).map_err(|error| Error::io(&path, error))?;
        source.config = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| Error::new(format!("this is not JSON: {error}")).in_file(path))?;
        Ok(source)
    }

    /// The architecture, as transformers or timm names it.
    pub fn kind(&self) -> &str {
        let named = ["model_type", "architecture"].iter().find_map(|key| self.config[key].as_str());
        named.unwrap_or("unknown")
    }

    pub fn unsupported(&self, input: &str) -> Error {
        let kind = quoted(self.kind());
        self.error(format!(
            "this is a model of the kind {kind}, which is no encoder of {input} that sp can run"
        ))
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message).in_file(visible(&self.name))
    }

    pub fn config<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.config).map_err(|error| {
            self.error(format!("its {CONFIG} is not one that sp can run: {error}"))
        })
    }

    /// The path of a file, which is downloaded if need be.
    pub fn file(&self, file: &str) -> Result<PathBuf> {
        let found = match &self.place {
            Place::Folder(folder) => Some(folder.join(file)).filter(|path| path.is_file()),
            Place::Hub(snapshot) => snapshot.file(file, self.progress)?,
        };
        found.ok_or_else(|| {
            self.error(format!("this encoder has no {file}")).with_help(match file {
                CONFIG => "name a folder as `save_pretrained` or `hf download` leaves it",
                WEIGHTS => "the weights must be in one safetensors file; `save_pretrained` converts a pytorch_model.bin",
                _ => "a fast tokenizer's `save_pretrained` writes it",
            })
        })
    }

    /// The weights, and an identity that also covers the `other` files.
    pub fn weights(&self, other: &[&str]) -> Result<(Weights, Identity)> {
        let path = self.file(WEIGHTS)?;
        let weights = Weights::open(&path)?;
        let mut paths = vec![self.file(CONFIG)?, path];
        other.iter().try_for_each(|file| self.file(file).map(|path| paths.push(path)))?;
        self.progress.stage("loading the encoder", None);
        let mut sum = crc32fast::Hasher::new();
        for path in &paths {
            self.progress.proceed()?;
            add_file(&mut sum, path).map_err(|error| Error::io(path, error))?;
        }
        let revision = match &self.place {
            Place::Folder(_) => None,
            Place::Hub(snapshot) => Some(snapshot.commit.clone()),
        };
        Ok((weights, Identity { name: self.name.clone(), revision, checksum: sum.finalize() }))
    }
}

fn add_file(sum: &mut crc32fast::Hasher, path: &Path) -> std::io::Result<()> {
    let mut reader = BufReader::with_capacity(1 << 18, File::open(path)?);
    while let bytes @ [_, ..] = reader.fill_buf()? {
        sum.update(bytes);
        let count = bytes.len();
        reader.consume(count);
    }
    Ok(())
}
