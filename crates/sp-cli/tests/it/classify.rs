//! `sp classify` from end to end.

use std::io::{BufRead, BufReader, Write};

use insta::assert_snapshot;
use serde_json::Value;
use sp_tasks::classify::demo;

use crate::any_file::{WAYS, latin1};
use crate::sandbox::{MODEL, Sandbox};

const LIBSVM: &str = "café 1:1 3:-2\nthé 2:1000\ncafé,thé 1:1 2:900\ncafé 1:2\n";
const TABLE: &str =
    "cups,place,label\n1,café,=tea\n2,home,=tea\n8,café,\"coffee, black\"\n9,,\"coffee, black\"\n";

fn train(sp: &Sandbox, contents: impl AsRef<[u8]>, options: &str) -> Vec<u8> {
    sp.write("rows", contents)
        .ok(&format!("classify train rows --lambda 0.001 --model m {options}"));
    sp.read("m").unwrap()
}

#[test]
fn help_and_demo() {
    let sp = Sandbox::new();
    assert_snapshot!(
        ["predict", "eval"].map(|verb| sp.ok(&format!("classify {verb} -h"))).join("\n")
    );
    assert!(sp.ok("demo classify").contains("with pairs of labels"));
}

#[test]
fn every_learner_trains_predicts_and_is_scored() {
    let sp = Sandbox::new();
    sp.write("train", demo::table(150, 0))
        .write("dev", demo::table(80, 1))
        .write("test", demo::table(150, 2));
    for options in ["", "--learner perceptron", "--learner ssvm --dev dev", "--learner naive-bayes"]
    {
        let report = sp.ok(&format!(
            "classify train train --label travel --ignore gear --model m --json {options}"
        ));
        assert_eq!(serde_json::from_str::<Value>(&report).unwrap()["examples"], 150);
        sp.ok("classify predict test --model m --out predicted");
        let figures: Value =
            serde_json::from_str(&sp.ok("classify eval test predicted --json")).unwrap();
        assert!(figures["accuracy"].as_f64().unwrap() > 0.7, "{options}: {figures}");
    }
}

#[test]
fn labels_stay_text_and_read_back() {
    let sp = Sandbox::new();
    train(&sp, TABLE, "");
    sp.write("new", "place,cups\nhome,1\ngarden,9\n,\n");
    let (labels, warnings) = sp.run(0, "classify predict new --model m");
    assert_snapshot!(labels + &warnings, @r#"
    '=tea
    "coffee, black"
    "coffee, black"
    warning: new: in 1 row, `place` has a category that training never saw, which counts for nothing
    warning: new: line 4 has only empty cells
    "#);
    let table = sp.ok("classify predict new --model m --probabilities");
    assert!(table.starts_with("predicted,p(=tea),\"p(coffee, black)\"\n'=tea,0.9"), "{table}");
    sp.ok("classify predict rows --model m --out predicted");
    assert_snapshot!(sp.ok("classify eval rows predicted --per-label"), @"
    accuracy             100.00%
    precision            100.00%
    recall               100.00%
    f1                   100.00%
    macro_f1             100.00%
    hamming_loss           0.00%
    f1 of =tea           100.00%
    f1 of coffee, black  100.00%
    ");
    let weights = sp.ok("inspect m --top 2");
    assert!(
        weights.contains("=tea: cups\n") && weights.contains("1 numeric, 1 categorical"),
        "{weights}"
    );
}

#[test]
fn saved_forms_give_the_clean_result() {
    let sp = Sandbox::new();
    for clean in [LIBSVM, TABLE] {
        let model = train(&sp, clean, "");
        let labels = sp.ok("classify predict rows --model m --probabilities");
        for (way, save) in WAYS.into_iter().enumerate() {
            assert!(train(&sp, save(clean), "") == model, "way {way}");
            assert_eq!(sp.ok("classify predict rows --model m --probabilities"), labels);
        }
        assert!(train(&sp, latin1(clean), "--encoding latin1") == model);
        assert!(sp.error("classify predict rows --model m").contains("--encoding"));
    }
}

#[test]
fn a_table_without_a_header_may_lack_its_labels() {
    let sp = Sandbox::new();
    train(&sp, "a,1,?\na,2,5\nb,8,5\nb,9,6\n", "--no-header --label 0 --missing ?");
    for rows in ["b,1,?\na,9,5\n", "1,?\n9,5\n"] {
        assert_eq!(sp.write("new", rows).ok("classify predict new --model m"), "a\nb\n");
    }
}

#[test]
fn bad_input_leaves_no_model() {
    let sp = Sandbox::new();
    let errors = [
        "",
        "x,label\n",
        "# none\n",
        "1:1 2:1\n",
        "a 1:1\na 1:2\n",
        "a 1:1\nb 1:1\n",
        "a 1:1\nb 1:nan\n",
    ]
    .map(|rows| sp.write("rows", rows).error("classify train rows --model m"));
    assert_snapshot!(errors.concat());
    assert_eq!(sp.read("m"), None);
}

#[test]
fn what_does_not_fit_the_model_is_refused() {
    let sp = Sandbox::new();
    sp.write("libsvm", train(&sp, LIBSVM, "")).write("table", train(&sp, TABLE, ""));
    sp.write("svm", train(&sp, TABLE, "--learner ssvm")).write("aligner", &*MODEL);
    sp.write("short", "cups\n1\n").write("words", "cups,place\n1,home\nmany,home\n");
    let calls = [
        "rows -m libsvm",
        "short -m table",
        "words -m table",
        "rows -m svm --probabilities",
        "rows -m aligner",
    ];
    assert_snapshot!(calls.map(|call| sp.error(&format!("classify predict {call}"))).concat());
}

#[test]
fn each_row_of_a_pipe_is_answered_as_it_arrives() {
    let sp = Sandbox::new();
    for (clean, opening, row, label) in
        [(LIBSVM, "", "2:1000", "thé"), (TABLE, "cups,place\n", "1,home", "'=tea")]
    {
        train(&sp, clean, "");
        let mut child = sp.spawn("classify predict - --model m");
        let mut input = child.stdin.take().unwrap();
        let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
        write!(input, "{opening}").unwrap();
        for _ in 0..2 {
            writeln!(input, "{row}").unwrap();
            assert_eq!(answers.next().unwrap().unwrap(), label);
        }
        drop(input);
        assert!(child.wait().unwrap().success());
    }
}
