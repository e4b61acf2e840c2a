//! Whole fetches of a tiny set, from a server on the loopback interface and from a mirror.

use std::io::{BufRead, BufReader, Write, read_to_string};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use super::*;
use crate::gzip;

const UPSTREAM: [(&str, &str); 4] = [
    ("LICENSE.txt", "free\n"),
    ("dev.tsv", "blue house\tcasa blu\t1-0 0-1\n"),
    ("test.tsv", "house\tcasa\t0-0\n"),
    ("train.tsv", "blue\tblu\t0-0\n"),
];

/// What the server does to `test.tsv`.
#[derive(Clone, Copy, Default)]
enum Fault {
    #[default]
    None,
    OtherBytes,
    CutConnection,
    NotFound,
}

#[derive(Default)]
struct Server {
    fault: Fault,
    served: Vec<String>,
}

impl Server {
    fn answer(&mut self, name: &str) -> String {
        let (_, body) =
            UPSTREAM.iter().find(|file| file.0 == name).expect("a file of the manifest");
        let (status, sent) = match if name == "test.tsv" { self.fault } else { Fault::None } {
            Fault::None => ("200 OK", body.to_string()),
            Fault::OtherBytes => ("200 OK", body.to_uppercase()),
            Fault::CutConnection => ("200 OK", body[..5].to_string()),
            Fault::NotFound => ("404 Not Found", body.to_string()),
        };
        self.served.push(name.to_string());
        format!(
            "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{sent}",
            body.len()
        )
    }
}

/// A store whose one set, `tiny`, comes from a server of its own.
struct Fixture {
    root: TempDir,
    store: Store,
    server: Arc<Mutex<Server>>,
}

impl Fixture {
    fn new(fault: Fault) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let mut manifest = format!(
            "title = 'Tiny'\ncredit = 'This test.'\nterms = 'None.'\ncontents = 'Three pairs.'\n\
             recipe = 'xlwa'\nprepared = {{ 'test.txt' = '{}' }}\n\
             [[source]]\nurl = 'http://{}'\n[source.files]\n",
            checksum::sha256(&b"house ||| casa\n"[..])?,
            listener.local_addr()?,
        );
        for (name, body) in UPSTREAM {
            manifest += &format!("'{name}' = '{}'\n", checksum::sha256(body.as_bytes())?);
        }
        let root = tempfile::tempdir()?;
        write_tree(root.path(), &[("datasets/tiny.toml", manifest.as_bytes())])?;
        let (folder, downloads) = (root.path().join("datasets"), root.path().join("downloads"));

        let server = Arc::new(Mutex::new(Server { fault, served: Vec::new() }));
        let state = Arc::clone(&server);
        thread::spawn(move || {
            for mut stream in listener.incoming().map(Result::unwrap) {
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let name = &request[0].split(' ').nth(1).unwrap()[1..];
                stream.write_all(state.lock().unwrap().answer(name).as_bytes()).unwrap();
            }
        });
        Ok(Self { root, store: Store { folder, downloads, mirror: None, proxy: None }, server })
    }

    fn with_mirror(test_text: &[u8]) -> Result<Self> {
        let mut fixture = Self::new(Fault::None)?;
        let mirror = fixture.root.path().join("mirror");
        write_tree(&mirror, &[("tiny/test.txt", test_text), ("tiny/more/notes", b"kept")])?;
        fixture.store.mirror = Some(mirror);
        Ok(fixture)
    }

    /// The message of a fetch that must fail and leave only the manifest.
    fn failure(&self) -> Result<String> {
        let error = self.store.fetch("tiny").expect_err("the fetch must fail");
        assert_eq!(fs::read_dir(&self.store.folder)?.count(), 1);
        Ok(format!("{error:#}"))
    }

    fn take_served(&self) -> Vec<String> {
        std::mem::take(&mut self.server.lock().unwrap().served)
    }
}

pub fn write_tree(root: &Path, files: &[(&str, &[u8])]) -> Result<()> {
    for (name, bytes) in files {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap())?;
        fs::write(path, bytes)?;
    }
    Ok(())
}

#[test]
fn sha256_matches_the_standards_example() -> Result<()> {
    checksum::verify(
        &b"abc"[..],
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    )
}

#[test]
fn downloads_and_prepares_a_set_once() -> Result<()> {
    let fixture = Fixture::new(Fault::None)?;
    let set = fixture.store.fetch("tiny")?;
    assert_eq!(fs::read_to_string(set.join("train.txt"))?, "blue house ||| casa blu\n");
    assert_eq!(fs::read_to_string(set.join("train.links"))?, "0-1 1-0\n");
    assert_eq!(read_to_string(gzip::open(&set.join("parallel.txt.gz"))?)?, "blue ||| blu\n");
    assert!(fs::read_to_string(set.join("SOURCE.md"))?.contains("Credit: This test."));
    assert!(!fixture.store.downloads.join("tiny").exists());

    assert_eq!(fixture.store.fetch("tiny")?, set);
    assert_eq!(fixture.take_served().len(), UPSTREAM.len());
    Ok(())
}

#[test]
fn a_broken_download_leaves_nothing_half_made_and_resumes() -> Result<()> {
    for (fault, cause) in [
        (Fault::OtherBytes, "/test.tsv: its SHA-256 is"),
        (Fault::CutConnection, "/test.tsv: the download broke off"),
        (Fault::NotFound, "/test.tsv: http status: 404"),
    ] {
        let fixture = Fixture::new(fault)?;
        let message = fixture.failure()?;
        assert!(message.contains(cause), "{message}");
        let kept = fs::read_dir(fixture.store.downloads.join("tiny"))?.count();
        assert_eq!(kept, fixture.take_served().len() - 1, "only the whole files stay");

        fixture.server.lock().unwrap().fault = Fault::None;
        fixture.store.fetch("tiny")?;
        assert_eq!(fixture.take_served().len(), UPSTREAM.len() - kept);
    }
    Ok(())
}

#[test]
fn a_read_only_mirror_gives_a_writable_copy_without_the_network() -> Result<()> {
    let fixture = Fixture::with_mirror(b"house ||| casa\n")?;
    let original = fixture.root.path().join("mirror/tiny/test.txt");
    let mut permissions = fs::metadata(&original)?.permissions();
    permissions.set_readonly(true);
    fs::set_permissions(original, permissions)?;

    let set = fixture.store.fetch("tiny")?;
    assert!(!fs::metadata(set.join("test.txt"))?.permissions().readonly());
    assert_eq!(fs::read_to_string(set.join("more/notes"))?, "kept");
    assert!(fixture.take_served().is_empty());
    Ok(())
}

#[test]
fn a_damaged_or_missing_mirror_is_refused() -> Result<()> {
    let mut fixture = Fixture::with_mirror(b"house |||")?;
    assert!(fixture.failure()?.contains("test.txt: its SHA-256 is"));
    fixture.store.mirror = Some(fixture.root.path().join("elsewhere"));
    assert!(fixture.failure()?.contains("correct SP_DATA_MIRROR"));
    Ok(())
}

#[test]
fn an_edited_set_is_refused() -> Result<()> {
    let fixture = Fixture::new(Fault::None)?;
    fs::write(fixture.store.fetch("tiny")?.join("test.txt"), "edited")?;
    let error = fixture.store.fetch("tiny").expect_err("the set has changed");
    assert!(error.to_string().contains("delete it and fetch again"));
    Ok(())
}

#[test]
fn the_projects_manifests_are_sound() -> Result<()> {
    let is_hex =
        |text: &str, digits| text.len() == digits && text.bytes().all(|b| b.is_ascii_hexdigit());
    let store = crate::Workspace::load()?.datasets();
    let names = store.names()?;
    assert!(!names.is_empty());
    for name in names {
        let manifest = Manifest::read(&store.folder.join(format!("{name}.toml")))?;
        manifest.recipe.as_deref().map(prepare::recipe).transpose()?;
        assert!(manifest.expected().all(|(_, sha256)| is_hex(sha256, 64)), "{name}");
        let mut paths = std::collections::HashSet::new();
        for source in &manifest.sources {
            assert!(source.url.starts_with("https://"), "{}", source.url);
            if source.url.contains("github") {
                assert!(
                    source.url.split(['/', '.']).any(|part| is_hex(part, 40)),
                    "{} names no commit",
                    source.url
                );
            }
            for (path, sha256) in source.checksums() {
                assert!(is_hex(sha256, 64), "{name}: {path}");
                assert!(paths.insert(path), "{name}: two sources give {path}");
            }
        }
    }
    Ok(())
}
