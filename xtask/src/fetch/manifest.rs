//! The schema of `datasets/NAME.toml`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

/// SHA-256 in hexadecimal, by the relative path of a file or a folder.
pub type Checksums = BTreeMap<String, String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    title: String,
    credit: String,
    terms: String,
    /// What the prepared files hold, and how they differ from upstream's.
    contents: String,
    /// The name of the function in `prepare` that converts the upstream files.
    pub recipe: Option<String>,
    /// The prepared files and folders whose bytes are fixed.
    #[serde(default)]
    prepared: Checksums,
    #[serde(rename = "source")]
    pub sources: Vec<Source>,
}

/// Upstream files under one address that names a commit or a release.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub url: String,
    /// What lies below the address.
    #[serde(default)]
    pub files: Checksums,
    /// What to take from the address, which is then a `.tar.gz` of a repository. The archive has
    /// no checksum of its own, as hosts may pack it differently each time.
    #[serde(default)]
    pub folders: Checksums,
    /// Whether all this belongs to the prepared set as it is.
    #[serde(default)]
    pub unchanged: bool,
}

impl Source {
    pub fn checksums(&self) -> impl Iterator<Item = (&String, &String)> {
        self.files.iter().chain(&self.folders)
    }
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Self> {
        let place = || path.display().to_string();
        toml::from_str(&fs::read_to_string(path).with_context(place)?).with_context(place)
    }

    /// The upstream files that belong to the prepared set as they are.
    pub fn unchanged(&self) -> impl Iterator<Item = (&String, &String)> {
        self.sources.iter().filter(|source| source.unchanged).flat_map(Source::checksums)
    }

    /// All that is fixed about the prepared set.
    pub fn expected(&self) -> impl Iterator<Item = (&String, &String)> {
        self.prepared.iter().chain(self.unchanged())
    }

    /// The credit and terms, as Markdown.
    pub fn notice(&self) -> String {
        let Self { title, credit, terms, contents, .. } = self;
        let sources: String =
            self.sources.iter().map(|source| format!("- {}\n", source.url)).collect();
        format!(
            "# {title}\n\nCredit: {credit}\n\nTerms: {terms}\n\nContents: {contents}\n\nFrom:\n{sources}"
        )
    }
}
