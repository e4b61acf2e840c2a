use std::fs;

use sp_io::{Input, Output};

#[test]
fn a_file_changes_only_on_commit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    fs::write(&path, "old").unwrap();
    for (commit, expected) in [(false, "old"), (true, "new")] {
        let mut out = Output::create(&path).unwrap();
        write!(out, "new").unwrap();
        out.flush().unwrap();
        if commit {
            out.commit().unwrap()
        } else {
            drop(out)
        }
        assert_eq!(fs::read_to_string(&path).unwrap(), expected);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}

#[test]
fn a_gz_name_is_compressed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.gz");
    let mut out = Output::create(&path).unwrap();
    writeln!(out, "words").unwrap();
    out.commit().unwrap();
    assert!(fs::read(&path).unwrap().starts_with(&[0x1f, 0x8b]));
    assert_eq!(Input::from(&path).lines().unwrap().next_line().unwrap().unwrap().text, "words");
}

#[cfg(unix)]
#[test]
fn a_symbolic_link_is_followed() {
    let folder = tempfile::tempdir().unwrap();
    let (real, link) = (folder.path().join("real"), folder.path().join("link"));
    fs::write(&real, "old").unwrap();
    std::os::unix::fs::symlink(&real, &link).unwrap();
    assert!(Output::check(&link, [&real]).unwrap_err().message().contains("is an input"));

    let mut out = Output::create(&link).unwrap();
    write!(out, "new").unwrap();
    out.commit().unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&real).unwrap(), "new");
}
