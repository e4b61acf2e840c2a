//! `sp tag`: its forms and options.

use std::io::{BufRead, BufReader, Write};

use insta::assert_snapshot;
use serde_json::Value;

use crate::sandbox::Sandbox;

pub const CONLL: &str = "\
José N B-PER\nlives V O\nin P O\nNew N B-LOC\nYork N I-LOC\n
Ada N B-PER\nKing N I-PER\npaid V O\n# # O\n
Rome N B-LOC\nlives V O\n";

/// A folder with `train`, and the `model` that these options give.
pub fn trained(contents: &str, options: &str) -> Sandbox {
    let sp = Sandbox::new();
    sp.write("train", contents).ok(&format!("tag train train --model model {options}"));
    sp
}

pub fn json(text: String) -> Value {
    serde_json::from_str(&text).unwrap()
}

#[test]
fn every_learner_trains_predicts_and_scores() {
    for learner in ["crf", "ssvm", "perceptron", "hmm"] {
        let sp = trained(CONLL, &format!("--learner {learner}"));
        sp.ok("tag predict train --model model --out predicted");
        for files in ["train predicted", "predicted"] {
            let scores = json(sp.ok(&format!("tag eval {files} --json")));
            assert_eq!([&scores["accuracy"], &scores["f1"]], [1.0, 1.0], "{learner}");
        }
        assert_eq!(json(sp.ok("inspect model --json"))["settings"]["learner"], learner);
    }
}

#[test]
fn a_template_and_all_pairs_decide_the_weights() {
    let sp = Sandbox::new();
    sp.write("train", CONLL).write("template", "U0:%x[0,1]\nB\n");
    let weights = |options| {
        let call = format!("tag train train --template template --model m --json {options}");
        json(sp.ok(&call))["weights"].clone()
    };
    assert_eq!([weights(""), weights("--all-pairs")], [7 + 7, 4 * 5 + 25]);
    assert_eq!(weights("--dev train --format conll"), 7 + 7);
}

#[test]
fn predict_ignores_a_gold_column_and_keeps_the_separator() {
    let sp = trained(CONLL, "");
    sp.write("bare", "Ada\tN\nlives\tV").write("wrong", "Ada N O\nlives V B-LOC\n\n\n");
    assert_eq!(sp.ok("tag predict bare --model model"), "Ada\tN\tB-PER\nlives\tV\tO\n");
    assert_eq!(sp.ok("tag predict wrong --model model"), "Ada N O B-PER\nlives V B-LOC O\n\n\n");
}

#[test]
fn predict_offers_other_answers() {
    let sp = trained(CONLL, "--learner hmm");
    sp.write("new", "King N _\nin P B-LOC\n");
    let options =
        ["--marginals", "--all-marginals", "--n-best 2", "--samples 2", "--fixed --legal"];
    let answers = options.map(|options| {
        format!("{options}\n{}", sp.ok(&format!("tag predict new --model model {options}")))
    });
    assert_snapshot!(answers.concat());
}

#[test]
fn questions_without_an_answer_are_refused() {
    let sp = trained(CONLL, "--learner perceptron");
    sp.write("illegal", "in P O\nYork N I-LOC\n").write("new", "in P O\nYork N B-CITY\n");
    sp.write("bare", "in P\n").write("short", "in\n");
    let calls =
        ["train --marginals", "illegal --fixed --legal", "new --fixed", "bare --fixed", "short"];
    let errors = calls.map(|call| sp.error(&format!("tag predict {call} --model model")));
    assert_snapshot!(errors.concat());
    sp.run(2, "tag predict train --model model --marginals --n-best 2");
}

#[test]
fn a_sentence_from_a_pipe_is_answered_as_it_arrives() {
    let sp = trained(CONLL, "");
    let mut child = sp.spawn("tag predict - --model model");
    let mut input = child.stdin.take().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    for (token, label) in [("Ada N", "B-PER"), ("Rome N", "B-LOC")] {
        write!(input, "{token}\n\n").unwrap();
        assert_eq!(Vec::from_iter(output.by_ref().take(2)), [&format!("{token} {label}"), ""]);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn eval_and_the_demo_print_tables() {
    let sp = Sandbox::new();
    sp.write("gold", CONLL).write("predicted", CONLL.replace("I-LOC", "O"));
    assert_snapshot!(sp.ok("tag eval gold predicted --by-kind"));
    assert_snapshot!(sp.ok("demo tag"));
}
