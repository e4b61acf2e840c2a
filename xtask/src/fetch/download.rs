//! Downloads upstream files. A file gets its name only once its checksum is right.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use rayon::prelude::*;
use tempfile::NamedTempFile;
use ureq::tls::TlsConfig;
use ureq::{Agent, Proxy};

use super::checksum::verify;
use super::manifest::Source;

/// Sets of many small files are bound by latency; many more connections would invite rate limits.
const CONNECTIONS: usize = 4;
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// Puts the files of all `sources` under `folder`, keeping those that are there already.
pub fn all(sources: &[Source], folder: &Path, proxy: Option<Proxy>) -> Result<()> {
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange; these files are public")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let agent: Agent = Agent::config_builder()
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build())
        .timeout_connect(Some(LONGEST_SILENCE))
        .timeout_per_read(Some(LONGEST_SILENCE))
        .proxy(proxy)
        .build()
        .into();
    let files: Vec<_> = sources
        .iter()
        .flat_map(|source| source.files.iter().map(move |file| (&source.url, file)))
        .collect();
    let progress = ProgressBar::new(files.len() as u64);
    rayon::ThreadPoolBuilder::new().num_threads(CONNECTIONS).build()?.install(|| {
        files.par_iter().try_for_each(|(base, (name, sha256))| {
            let url = format!("{}/{name}", base.trim_end_matches('/'));
            one(&agent, &url, sha256, &folder.join(name)).context(url)?;
            progress.inc(1);
            Ok(())
        })
    })
}

fn one(agent: &Agent, url: &str, sha256: &str, path: &Path) -> Result<()> {
    if File::open(path).is_ok_and(|file| verify(file, sha256).is_ok()) {
        return Ok(());
    }
    let folder = path.parent().expect("it was joined to a folder");
    fs::create_dir_all(folder)?;
    let mut partial = NamedTempFile::new_in(folder)?;
    io::copy(&mut agent.get(url).call()?.into_body().into_reader(), &mut partial)
        .context("the download broke off; run the command again to resume")?;
    verify(partial.reopen()?, sha256)?;
    partial.persist(path)?;
    Ok(())
}
