//! What `sp segment` does by default with doubtful input.

use std::fs;

use insta::assert_snapshot;

use crate::segment::{TRAIN, sandbox};

const BRIEFLY: &str = "--feature-steps 1 --max-passes 1";

#[test]
fn a_subset_is_scored_only_on_request() {
    let sp = sandbox();
    fs::create_dir(sp.path("out")).unwrap();
    for name in ["p6.png", "p7.png"] {
        sp.write(&format!("out/{name}"), sp.read(&format!("masks/{name}")).unwrap());
    }
    assert_snapshot!(sp.error("segment eval masks out"), @"
    error: out: there is no prediction for 6 gold masks
    help: name the masks to score with --list; to score those that were predicted, pass --subset
    ");
    assert_eq!(
        sp.ok("segment eval masks out --subset"),
        sp.ok("segment eval masks out --list val.txt")
    );
}

#[test]
fn a_folder_keeps_all_files_but_earlier_results() {
    let sp = sandbox();
    sp.ok(&format!("{TRAIN} {BRIEFLY}"));
    let predict = "segment predict images --list val.txt --model m --out out --overlay seen --probabilities p";
    sp.ok(predict);
    sp.ok(predict);
    // The same numbers, under the header that NumPy writes.
    let mut saved = sp.read("p/p7.npy").unwrap();
    let end = saved.windows(6).position(|bytes| bytes == b", ), }").unwrap();
    saved[end..end + 6].copy_from_slice(b"), }  ");
    for (name, users) in [
        ("p/p7.npy", saved),
        ("out/p7.png", sp.read("masks/p7.png").unwrap()),
        ("seen/p7.png", b"a JPEG, perhaps".to_vec()),
    ] {
        let own = sp.read(name);
        fs::remove_file(sp.path("out/p6.png")).unwrap();
        assert!(sp.write(name, &users).error(predict).contains("pass --force"), "{name}");
        assert!(sp.read(name) == Some(users) && sp.read("out/p6.png").is_none());
        sp.ok(&format!("{predict} --force"));
        assert!(sp.read(name) == own);
    }
    assert!(
        sp.error("segment predict images --model m --out images --force").contains("holds inputs")
    );
}

#[test]
fn swapped_folders_are_refused_though_a_threshold_can_read_them() {
    let sp = sandbox();
    let swapped =
        format!("segment train --images masks --masks images --threshold 128 --model m {BRIEFLY}");
    assert_snapshot!(sp.error(&swapped), @"
    error: masks/p0.png: this picture looks more like a mask than its mask does
    help: check that --images and --masks are not swapped; to take them as they are, pass --allow-mismatch
    ");
    sp.ok(&format!("{swapped} --allow-mismatch"));
}
