//! The schema of `datasets/NAME.toml`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

/// SHA-256 in hexadecimal, by relative path.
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
    pub recipe: String,
    /// The prepared files whose bytes are fixed.
    #[serde(default)]
    pub prepared: Checksums,
    #[serde(rename = "source")]
    pub sources: Vec<Source>,
}

/// Upstream files under one address that names a commit or a release.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub url: String,
    pub files: Checksums,
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Self> {
        let place = || path.display().to_string();
        toml::from_str(&fs::read_to_string(path).with_context(place)?).with_context(place)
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
