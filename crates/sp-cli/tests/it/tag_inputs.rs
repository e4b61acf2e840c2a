//! Inputs that trip other taggers.

use insta::assert_snapshot;

use crate::any_file::{WAYS, latin1};
use crate::sandbox::Sandbox;
use crate::tag::{CONLL, json, trained};

const CONLLU: &str = "\
# text = al mar #
1-2\tal\t_\t_\t_\t_\t_\t_\t_\t_
1\ta\ta\tADP\t_\t_\t3\tcase\t_\t_
2\tel\tel\tDET\t_\t_\t3\tdet\t_\t_
2.1\tva\tir\tVERB\t_\t_\t_\t_\t_\t_
3\t#\t#\tSYM\t_\t_\t0\troot\t_\tSpaceAfter=No

";
const CRFSUITE: &str = "UP\tx:1000\tw=\\:\nDOWN\tx:-1000\tw=\\\\\n\nDOWN\tx:-0.5\nUP\tx:0.5\n";

#[test]
fn any_way_of_saving_gives_the_clean_result() {
    for clean in [CONLL, CONLLU, CRFSUITE] {
        let sp = trained(clean, "--learner perceptron");
        let predicted = sp.ok("tag predict train --model model");
        let ways = WAYS.map(|save| (save(clean), ""));
        for (saved, options) in ways.into_iter().chain([(latin1(clean), "--encoding latin1")]) {
            sp.write("saved", saved);
            sp.ok(&format!("tag train saved --learner perceptron --model again {options}"));
            assert!(sp.read("again") == sp.read("model"));
            let again = sp.ok(&format!("tag predict saved --model model {options}"));
            assert_eq!(again.trim_end(), predicted.trim_end());
        }
    }
}

#[test]
fn a_gold_in_latin1_is_scored_against_what_predict_wrote() {
    let sp = trained(CONLL, "");
    sp.write("old", latin1(CONLL)).ok("tag predict old --encoding latin1 --model model --out new");
    for predicted in ["new", "old --predicted-encoding latin1"] {
        let scores = sp.ok(&format!("tag eval old {predicted} --encoding latin1 --json"));
        assert_eq!(json(scores)["accuracy"], 1.0);
    }
    assert!(sp.error("tag eval new old").contains("--predicted-encoding latin1"));
}

#[test]
fn faulty_training_files_name_the_line_and_leave_no_model() {
    let sp = Sandbox::new();
    sp.write("old", latin1(CONLL)).write("gap", CONLL.replace("King N", "King"));
    sp.write("nan", CRFSUITE.replace("0.5", "nan")).write("empty", "-DOCSTART- O\n\n\n");
    sp.write("words", "a\nb\n");
    let errors = ["old", "gap", "nan", "empty", "words"]
        .map(|file| sp.error(&format!("tag train {file} --model m")));
    assert_snapshot!(errors.concat());
    assert_eq!(sp.read("m"), None);
}

#[test]
fn span_labels_that_differ_only_in_case_are_refused() {
    let sp = Sandbox::new();
    sp.write("slip", CONLL.replacen("B-PER", "B-Per", 1));
    assert!(sp.error("tag train slip -m m").contains("`B-Per` and `B-PER` look like one label"));
    sp.ok("tag train slip -m m --literal-labels");
}

#[test]
fn lines_that_are_not_tokens_are_kept() {
    let sp = trained(&format!("-DOCSTART- -X- O\n\n{CONLL}"), "");
    assert!(sp.read("model") == trained(CONLL, "").read("model"));
    sp.write("new", "-DOCSTART- -X-\n\n# #\n");
    assert_eq!(sp.ok("tag predict new --model model"), "-DOCSTART- -X-\n\n# # O\n");

    let sp = trained(CONLLU, "--learner crf");
    sp.write("new", CONLLU.replace("ADP", "_").replace("DET", "X"));
    assert_eq!(sp.ok("tag predict new --model model"), CONLLU);
    sp.ok("tag predict new --model model --marginals --out predicted");
    assert_eq!(json(sp.ok("tag eval train predicted --json"))["accuracy"], 1.0);
}

#[test]
fn large_and_negative_values_are_kept_and_marginals_stay_finite() {
    let sp = trained(CRFSUITE, "--lambda 0.001");
    sp.write("new", "\tx:-1000\n?\tx:1000\n?\tx:1000000\n");
    assert_eq!(
        sp.ok("tag predict new --model model --marginals"),
        "DOWN\t1.000000\nUP\t1.000000\nUP\t1.000000\n"
    );
    assert_eq!(sp.ok("tag predict train --model model"), "UP\nDOWN\n\nDOWN\nUP\n");
    sp.write("unlabelled", "x:1\tw=\\:\n");
    assert_snapshot!(sp.error("tag predict unlabelled --model model"));
}

#[test]
fn a_label_seen_only_in_the_test_file_is_wrong() {
    let sp = trained(CONLL, "");
    sp.write("test", "Rome N B-CITY\nlives V O\n").ok("tag predict test --model model --out out");
    let scores = json(sp.ok("tag eval test out --json"));
    assert_eq!([&scores["accuracy"], &scores["f1"]], [0.5, 0.0]);
}

#[test]
fn one_sequence_of_a_million_tokens_and_300_values_a_token_are_tagged() {
    let long = "A\tw=a\nB\tw=b\n".repeat(500_000);
    let values = |sign| String::from_iter((0..300).map(|k| format!("\tv{k}:{sign}0.{k}")));
    let wide = format!("A{}\nB{}\n", values(""), values("-")).repeat(200);
    for contents in [long, wide] {
        let sp = trained(&contents, "--max-passes 2");
        let predicted = sp.ok("tag predict train --model model");
        assert!(predicted == "A\nB\n".repeat(contents.lines().count() / 2));
    }
}
