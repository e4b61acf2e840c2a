//! Downloads upstream files. A file gets its name only once its checksum is right.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use indicatif::ProgressBar;
use rayon::prelude::*;
use tempfile::{NamedTempFile, TempDir};
use ureq::tls::TlsConfig;
use ureq::{Agent, Proxy};

use super::checksum::{verify, verify_folder};
use super::manifest::{Checksums, Source};

/// Sets of many small files are bound by latency; many more connections would invite rate limits.
const CONNECTIONS: usize = 4;
const LONGEST_SILENCE: Duration = Duration::from_secs(60);
const BROKE_OFF: &str = "the download broke off; run the command again to resume";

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
    for source in sources {
        folders(&agent, source, folder).with_context(|| source.url.clone())?;
    }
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
        .context(BROKE_OFF)?;
    verify(partial.reopen()?, sha256)?;
    partial.persist(path)?;
    Ok(())
}

/// Takes the source's folders, if it lists any, out of its archive.
fn folders(agent: &Agent, source: &Source, into: &Path) -> Result<()> {
    if source.folders.iter().all(|(name, sum)| verify_folder(&into.join(name), sum).is_ok()) {
        return Ok(());
    }
    fs::create_dir_all(into)?;
    let partial = TempDir::with_prefix_in(".partial-", into)?;
    let archive = agent.get(&source.url).call()?.into_body().into_reader();
    let archive = ProgressBar::new_spinner().wrap_read(archive);
    unpack(archive, &source.folders, partial.path()).context(BROKE_OFF)?;
    for (name, sha256) in &source.folders {
        let (unpacked, kept) = (partial.path().join(name), into.join(name));
        verify_folder(&unpacked, sha256).with_context(|| name.clone())?;
        if kept.exists() {
            fs::remove_dir_all(&kept)?;
        }
        fs::create_dir_all(kept.parent().expect("it was joined to a folder"))?;
        fs::rename(unpacked, kept)?;
    }
    Ok(())
}

/// Writes the plain files of the `wanted` folders, without the folder that wraps the archive.
fn unpack(archive: impl Read, wanted: &Checksums, into: &Path) -> Result<()> {
    for entry in tar::Archive::new(GzDecoder::new(archive)).entries()? {
        let mut entry = entry?;
        let path: PathBuf = entry.path()?.components().skip(1).collect();
        // Nothing is verified yet, so no link or `..` may lead out of the folder.
        let plain = entry.header().entry_type().is_file()
            && path.components().all(|part| matches!(part, Component::Normal(_)));
        if plain && wanted.keys().any(|folder| path.starts_with(folder)) {
            let path = into.join(path);
            fs::create_dir_all(path.parent().expect("it was joined to a folder"))?;
            io::copy(&mut entry, &mut File::create(path)?)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;
    use std::thread;

    use super::*;
    use crate::fetch::tests::write_tree;
    use crate::gzip;

    /// From `sha256sum a-b a/c | sha256sum`, where the files hold `1` and `2`.
    const DATA: &str = "0234cf4f803e4acf26ba6b29f23a17faccdb78dee8188161828a9fcfab496945";

    /// A source whose archive is served once, less its last `cut` bytes.
    fn serve(second: &[u8], cut: usize) -> Result<Source> {
        let root = tempfile::tempdir()?;
        let [tree, packed] = ["tree", "packed"].map(|name| root.path().join(name));
        write_tree(&tree, &[("data/a-b", b"1"), ("data/a/c", second), ("database", b"unwanted")])?;
        gzip::write(&packed, |out| Ok(tar::Builder::new(out).append_dir_all("repo-0a1b", tree)?))?;
        let body = fs::read(packed)?;

        let listener = TcpListener::bind("127.0.0.1:0")?;
        let url = format!("http://{}/0a1b.tar.gz", listener.local_addr()?);
        thread::spawn(move || {
            let (mut stream, _) = listener.accept()?;
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", body.len())?;
            stream.write_all(&body[..body.len() - cut])
        });
        Ok(toml::from_str(&format!("url = '{url}'\nfolders.data = '{DATA}'"))?)
    }

    #[test]
    fn an_archive_gives_only_its_listed_folders_and_is_fetched_once() -> Result<()> {
        let (sources, folder) = ([serve(b"2", 0)?], tempfile::tempdir()?);
        all(&sources, folder.path(), None)?;
        assert_eq!(fs::read(folder.path().join("data/a/c"))?, b"2");
        assert_eq!(fs::read_dir(folder.path())?.count(), 1);
        all(&sources, folder.path(), None)
    }

    #[test]
    fn a_changed_or_cut_archive_leaves_nothing() -> Result<()> {
        for (source, cause) in
            [(serve(b"3", 0)?, "data: its SHA-256"), (serve(b"2", 99)?, BROKE_OFF)]
        {
            let folder = tempfile::tempdir()?;
            let message = format!("{:#}", all(&[source], folder.path(), None).unwrap_err());
            assert!(message.contains(cause), "{message}");
            assert_eq!(fs::read_dir(folder.path())?.count(), 0);
        }
        Ok(())
    }
}
