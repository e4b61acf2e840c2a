//! The `xtask` binary, run as a user runs it.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

/// The exit status and standard error of a run in `folder`.
fn xtask(folder: &Path, arguments: &[&str]) -> Result<(Option<i32>, String)> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    let output =
        command.current_dir(folder).args(arguments).env("SP_DATA_MIRROR", "mirror").output()?;
    Ok((output.status.code(), String::from_utf8(output.stderr)?))
}

/// A workspace of empty crates, each with the given end to its manifest.
fn workspace(crates: &[(&str, &str)]) -> Result<tempfile::TempDir> {
    let root = tempfile::tempdir()?;
    fs::write(
        root.path().join("Cargo.toml"),
        "[workspace]\nresolver = '3'\nmembers = ['crates/*']",
    )?;
    for (name, dependencies) in crates {
        let folder = root.path().join("crates").join(name);
        fs::create_dir_all(folder.join("src"))?;
        fs::write(folder.join("src/lib.rs"), "")?;
        fs::write(
            folder.join("Cargo.toml"),
            format!("[package]\nname = '{name}'\n{dependencies}"),
        )?;
    }
    Ok(root)
}

#[test]
fn our_crates_depend_downward() -> Result<()> {
    assert_eq!(xtask(Path::new("."), &["layers"])?, (Some(0), String::new()));
    Ok(())
}

#[test]
fn upward_sideways_and_unplaced_crates_fail() -> Result<()> {
    let root = workspace(&[
        ("sp-core", "[dev-dependencies]\nsp-oracles.path = '../sp-oracles'"),
        (
            "sp-learn",
            "[dependencies]\nrenamed = { package = 'sp-oracles', path = '../sp-oracles' }",
        ),
        ("sp-new", ""),
        ("sp-oracles", "[dependencies]\nsp-core.path = '../sp-core'"),
    ])?;
    let (status, message) = xtask(root.path(), &["layers"])?;
    assert_eq!(status, Some(1));
    insta::assert_snapshot!(message, @r"
    error: crates must depend downward:
    sp-core depends on sp-oracles, which is not below it
    sp-learn depends on sp-oracles, which is not below it
    sp-new has no layer; give it one in xtask/src/layers.rs
    ");
    Ok(())
}

#[test]
fn fetch_shows_the_terms_and_takes_a_relative_mirror_from_the_current_folder() -> Result<()> {
    let root = workspace(&[("sp-core", "")])?;
    let current = root.path().join("crates/sp-core");
    fs::create_dir_all(current.join("mirror/tiny"))?;
    fs::write(current.join("mirror/tiny/test.txt"), "a ||| b\n")?;
    fs::create_dir(root.path().join("datasets"))?;
    let manifest = "title = 'Tiny'\ncredit = 'This test.'\nterms = 'Research only.'\n\
                    contents = 'One pair.'\nrecipe = 'xlwa'\nsource = []";
    fs::write(root.path().join("datasets/tiny.toml"), manifest)?;

    let refusal = "error: unknown name `tony`\nhelp: choose from tiny\n";
    assert_eq!(xtask(&current, &["fetch", "tony"])?, (Some(1), refusal.to_string()));
    let (status, notice) = xtask(&current, &["fetch"])?;
    assert_eq!(status, Some(0));
    assert!(notice.contains("Terms: Research only."), "{notice}");
    assert_eq!(fs::read_to_string(root.path().join("datasets/tiny/test.txt"))?, "a ||| b\n");
    Ok(())
}
