//! The options that every `train` shares, tried on the aligner.

use std::time::Duration;

use insta::assert_snapshot;
use serde_json::Value;

use crate::sandbox::{LINKS, PAIRS, Sandbox};

const TRAIN: &str =
    "align train pairs --links links --max-fertility 1 --missed-price 1 --model model";

#[cfg(unix)]
const SLOW: &str = "--solver subgradient --lambda 0.01 --checkpoint saved";

fn summary(sp: &Sandbox, options: &str) -> Value {
    serde_json::from_str(&sp.ok(&format!("{TRAIN} --json {options}"))).unwrap()
}

#[test]
fn every_learner_and_solver_fits_the_examples() {
    let sp = Sandbox::new();
    let solvers = "lbfgs sgd frank-wolfe cutting-plane one-slack subgradient batch-subgradient";
    let others = ["--learner perceptron", "--learner perturbed", "--l1 0.001", "--hard-margin"];
    let solvers = solvers.split(' ').map(|solver| format!("--solver {solver} --lambda 0.01"));
    for options in solvers.chain(others.map(String::from)) {
        let has_bound = ["frank", "cutting", "slack", "hard"].iter().any(|s| options.contains(s));
        assert_eq!(summary(&sp, &options)["lower_bound"].is_f64(), has_bound, "{options}");
        assert_eq!(sp.ok("align predict pairs --model model"), LINKS, "{options}");
    }
}

#[test]
fn a_crf_gives_link_probabilities() {
    let sp = Sandbox::new();
    summary(&sp, "--learner crf");
    let links = sp.predict(PAIRS);
    let mut scores = links.split_whitespace().map(|link| link.split_once(':').unwrap().1);
    assert!(scores.all(|score| (0.5..=1.0).contains(&score.parse::<f64>().unwrap())), "{links}");
}

#[test]
fn a_hard_margin_says_when_examples_contradict_each_other() {
    let sp = Sandbox::new();
    sp.write("pairs", "a b ||| c d\na b ||| c d\n").write("links", "0-0 1-1\n0-1 1-0\n");
    assert!(sp.error(&format!("{TRAIN} --hard-margin")).contains("cannot be separated"));
    assert_eq!(sp.read("model"), None);
}

#[test]
fn patience_stops_on_the_development_set() {
    let options = "--solver subgradient --lambda 0.01 --tolerance 1e-9 --patience 2";
    let summary = summary(&Sandbox::new(), &format!("{options} --dev pairs --dev-links links"));
    assert!(summary["passes"].as_u64() < Some(20) && summary["converged"] == false, "{summary}");
}

#[test]
fn a_checkpoint_goes_on_only_with_the_run_that_wrote_it() {
    let (sp, options) =
        (Sandbox::new(), "--lambda 0.01 --tolerance 1e-6 --checkpoint saved --resume");
    let (_, warning) = sp.run(0, &format!("{TRAIN} {options} --max-passes 1"));
    let [resumed, whole] = [options, "--lambda 0.01 --tolerance 1e-6"]
        .map(|options| summary(&sp, options)["objective"].as_f64().unwrap());
    assert!((resumed - whole).abs() <= 1e-6);
    sp.write("trained", sp.read("model").unwrap());
    let errors = [
        "--learner crf --checkpoint saved",
        "--lambda 1 --checkpoint saved",
        "--checkpoint trained",
    ]
    .map(|options| sp.error(&format!("{TRAIN} --resume {options}")));
    assert_snapshot!(warning + &errors.concat(), @"
    warning: there is no checkpoint saved; starting afresh
    warning: training did not converge in 1 pass, and its duality gap is 99.7% of its objective; --max-passes allows more
    error: saved: cannot resume from this checkpoint: it is of frank-wolfe, and this run is of lbfgs
    help: repeat the command that wrote it, or leave out --resume to start afresh
    error: saved: cannot resume from this checkpoint: it is of another lambda, or other options of the learner
    help: repeat the command that wrote it, or leave out --resume to start afresh
    error: trained: this is a trained model, not a checkpoint
    help: name the file that --checkpoint or Ctrl-C left
    ");
}

/// Sends `signals` to an endless training, once it has begun. `setup` is the shell's text before `sp`.
#[cfg(unix)]
fn interrupt(sp: &Sandbox, setup: &str, signals: &[&str]) -> std::process::Output {
    use std::process::{Command, Stdio};

    let script = format!("{setup} \"$0\" {TRAIN} {SLOW} --tolerance 1e-15");
    let mut shell = Command::new("sh");
    shell.current_dir(sp.path("")).args(["-c", &script, env!("CARGO_BIN_EXE_sp")]);
    let mut child = shell.stderr(Stdio::piped()).spawn().unwrap();
    for signal in signals {
        // A checkpoint that appears anew shows that training goes on.
        for _ in 0..2 {
            _ = std::fs::remove_file(sp.path("saved"));
            while sp.read("saved").is_none() {
                assert!(child.try_wait().unwrap().is_none(), "it ended before {signal}");
                std::thread::sleep(Duration::from_millis(5));
            }
        }
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
    child.wait_with_output().unwrap()
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_a_checkpoint() {
    let sp = Sandbox::new();
    let output = interrupt(&sp, "exec", &["INT"]);
    assert_eq!((output.status.code(), sp.read("model")), (Some(1), None));
    assert_snapshot!(String::from_utf8(output.stderr).unwrap(), @"
    error: training was interrupted
    help: the checkpoint is in saved; add --resume to the same command to go on
    ");
    assert_eq!(summary(&sp, &format!("{SLOW} --resume --max-passes 99999999"))["converged"], true);
}

#[cfg(target_os = "linux")]
#[test]
fn a_hangup_leaves_a_checkpoint_unless_nohup_ignores_it() {
    let sp = Sandbox::new();
    // Standard error fails as that of a terminal which has gone. `env` undoes a `nohup` around the tests.
    let gone = "exec 2>/dev/full; exec env --default-signal=HUP";
    assert_eq!(interrupt(&sp, gone, &["HUP"]).status.code(), Some(1));
    assert_eq!(summary(&sp, &format!("{SLOW} --resume --max-passes 99999999"))["converged"], true);
    assert_eq!(interrupt(&sp, "trap '' HUP; exec", &["HUP", "TERM"]).status.code(), Some(1));
}

#[test]
fn one_of_several_processes_says_that_it_trains_alone() {
    let sp = Sandbox::new();
    for (variables, sign) in [
        (&[("SLURM_STEP_NUM_TASKS", "4")][..], Some("SLURM_STEP_NUM_TASKS=4")),
        (&[("PMI_SIZE", "2")], Some("PMI_SIZE=2")),
        (&[("PMIX_RANK", "3")], Some("PMIX_RANK=3")),
        (&[("SLURM_NTASKS", "4"), ("SLURM_STEP_NUM_TASKS", "1")], None),
        (&[("SLURM_STEP_NUM_TASKS", "4"), ("OMPI_COMM_WORLD_SIZE", "1")], None),
    ] {
        let mut command = sp.command("align train pairs --model model");
        let output = command.env_clear().envs(variables.iter().copied()).output().unwrap();
        let note = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.success() && sign.map_or(note.is_empty(), |sign| note.contains(sign)),
            "{note}"
        );
    }
}

#[test]
#[cfg(not(feature = "mpi"))]
fn distributed_says_how_to_install_it() {
    assert!(Sandbox::new().error(&format!("{TRAIN} --distributed")).contains("--features mpi"));
}
