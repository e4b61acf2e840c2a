//! Training that is killed, or cannot write, loses nothing.
#![cfg(unix)]

use std::fs;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::sandbox::Sandbox;

const TRAIN: &str = "tag train tag/names.conll --model out/model --json";

fn with_a_model() -> (Sandbox, Vec<u8>) {
    let sp = Sandbox::with_files();
    fs::create_dir(sp.path("out")).unwrap();
    sp.ok(&format!("{TRAIN} --learner perceptron"));
    let model = sp.read("out/model").unwrap();
    (sp, model)
}

#[test]
fn killed_runs_keep_the_earlier_model_and_resume_to_the_optimum() {
    let (sp, earlier) = with_a_model();
    let names = String::from_utf8(sp.read("tag/names.conll").unwrap()).unwrap();
    let noisy = format!("{names}\n{}\n", names.replace("B-PER", "O"));
    sp.write("tag/names.conll", noisy.repeat(50));
    let train = format!("{TRAIN} --solver frank-wolfe --lambda 0.001");
    let resume = format!("{train} --checkpoint out/saved --resume");
    // On labels that contradict each other, this gap takes over a hundred passes.
    let long = format!("{resume} --tolerance 1e-300");
    for milliseconds in [0, 1, 3, 7, 13, 29] {
        let (before, mut child) = (sp.read("out/saved"), sp.spawn(&long));
        while sp.read("out/saved") == before && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(100));
        }
        std::thread::sleep(Duration::from_millis(milliseconds));
        child.kill().unwrap();
        assert_ne!(child.wait().unwrap().code(), Some(1));
        // On a busy machine the kill may come late.
        if sp.read("out/model").unwrap() != earlier {
            assert!(sp.ok("inspect out/model").contains("frank-wolfe"));
        }
    }
    let [resumed, whole] = [resume, train].map(|command| {
        let (summary, warnings) = sp.run(0, &format!("{command} --tolerance 1e-3"));
        assert_eq!(warnings, "");
        serde_json::from_str::<Value>(&summary).unwrap()["objective"].as_f64().unwrap()
    });
    assert!((resumed - whole).abs() <= 1e-3, "{resumed} {whole}");
}

#[test]
fn a_write_that_fails_halfway_keeps_the_earlier_files() {
    let (sp, earlier) = with_a_model();
    for (options, culprit) in [("", "out/model"), ("--checkpoint out/saved", "out/saved")] {
        // A limit on the size of files stands in for a full disk.
        let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {TRAIN} {options}");
        let mut shell = Command::new("sh");
        shell.current_dir(sp.path("")).args(["-c", &script, env!("CARGO_BIN_EXE_sp")]);
        let output = shell.output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && message.contains(culprit), "{message}");
        assert!(sp.read("out/model").unwrap() == earlier);
        assert_eq!(fs::read_dir(sp.path("out")).unwrap().count(), 1);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_with_its_remedy() {
    let (sp, _) = with_a_model();
    let message = sp.error("tag predict tag/names.conll --model out/model --out /dev/full");
    insta::assert_snapshot!(message, @"
    error: /dev/full: No space left on device (os error 28)
    help: free some space, or write to another disk
    ");
}

#[test]
#[cfg(target_os = "linux")]
fn training_outlives_a_checkpoint_that_cannot_be_written() {
    let (sp, earlier) = with_a_model();
    let (_, warnings) = sp.run(0, &format!("{TRAIN} --checkpoint /dev/full"));
    insta::assert_snapshot!(warnings, @"warning: /dev/full: the checkpoint cannot be written, so training goes on without: No space left on device (os error 28)");
    assert!(sp.read("out/model").unwrap() != earlier);
}

#[test]
fn training_saves_its_model_though_nobody_reads_the_summary() {
    let (sp, earlier) = with_a_model();
    let mut child = sp.spawn(TRAIN);
    drop((child.stdout.take(), child.stderr.take()));
    assert!(child.wait().unwrap().success());
    assert!(sp.read("out/model").unwrap() != earlier);
    sp.ok("inspect out/model");
}
