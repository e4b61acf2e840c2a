//! `--report`, on every command that has it.

use std::process::Command;

use sp_tasks::segment::Picture;

use crate::sandbox::{QUICK, Sandbox};

/// A word, label or name that would be markup if it were not escaped.
const MARKUP: &str = "<script>a&b</script><img/src=x>";
const ESCAPED: &str = "&lt;script&gt;a&amp;b";

/// The page of a call, which must hold these texts and none of the user's markup.
#[track_caller]
pub fn page(sp: &Sandbox, call: &str, texts: &[&str]) -> String {
    sp.ok(&format!("{call} --report page.html"));
    let page = String::from_utf8(sp.read("page.html").unwrap()).unwrap();
    assert!(!page.contains("<script") && !page.contains("<img/"), "{call}");
    texts.iter().for_each(|text| assert!(page.contains(text), "{call} lacks {text}:\n{page}"));
    page
}

/// Sentences to train on, and held-out ones in which the marked-up word has another label.
fn tagging() -> Sandbox {
    let sp = Sandbox::new();
    sp.write("train", format!("{MARKUP} B-{MARKUP}\nlives O\n\nRome B-LOC\nlives O\n"));
    sp.write("dev", format!("Rome B-LOC\n\n{MARKUP} B-LOC\nlives O\n"));
    sp
}

#[test]
fn alignment_is_drawn_against_the_gold() {
    let sp = Sandbox::new();
    let train = format!("align train pairs --links links --model m {QUICK} --learner ssvm");
    page(&sp, &train, &["lower bound", "<svg", "on the training examples", "weights"]);
    page(&sp, "align train pairs --model m", &["weights"]);
    sp.write("text", format!("a b ||| c d\n{MARKUP} b ||| c d\n"));
    sp.write("gold", "0-0\n0-0 1-1\n").write("found", "0-0\n0-1 1-1\n");
    let worst = "Pair 2: 1 wrong link, 1 missed";
    assert!(!page(&sp, "align eval gold found", &[worst, "33.33%"]).contains("Pair 1"));
    page(&sp, "align eval gold found --pairs text", &[worst, "&lt;script&gt;"]);
    let error = sp.error("align eval gold found --pairs pairs --report page.html");
    assert!(error.contains("not the sentences that the links belong to"), "{error}");
}

#[test]
fn tagged_text_shows_both_labels() {
    let (sp, worst) = (tagging(), "Sentence 2, line 3: 1 wrong label of 2");
    let texts = ["held-out error", "on the held-out examples", ESCAPED];
    page(&sp, "tag train train --dev dev --model m", &texts);
    page(&sp, "tag train train --learner hmm --model m", &["on the training examples"]);
    page(&sp, "tag train train --learner perceptron --model m", &["training examples wrong"]);
    sp.write("found", "B-LOC\n\nO\nO\n");
    page(&sp, "tag eval dev found", &[worst, "<small>B-LOC</small><del>O</del>", ESCAPED]);
}

#[test]
fn rows_with_one_mistake_stand_together() {
    let sp = Sandbox::new();
    sp.write("rows", format!("x,label\n1,{MARKUP}\n2,{MARKUP}\n8,b\n9,b\n"));
    page(
        &sp,
        "classify train rows --lambda 0.01 --model m",
        &["No example has a mistake", ESCAPED],
    );
    sp.write("found", format!("b\nb\nb\n{MARKUP}\n"));
    page(&sp, "classify eval rows found", &["2 rows of &lt;script", "1 row of b taken for &lt;"]);
}

#[test]
fn own_problems_are_named_by_line_and_id() {
    let sp = Sandbox::new();
    let graph =
        format!(r#"{{"nodes": [[0], [1]], "edges": [[0, 1]], "labels": ["b", "{MARKUP}"]}}"#);
    sp.write("graphs", graph);
    page(&sp, "graph train graphs --lambda 0.01 --model m", &["nodes", ESCAPED]);
    sp.write("gold", "{\"links\": []}\n{\"id\": \"x\", \"links\": [[0, 0], [1, 1]]}");
    sp.write("found", "{\"links\": []}\n{\"links\": [[0, 0]]}");
    page(&sp, "match eval gold found", &["Line 2, x", "1 of 2", "up to 2", "50.0%"]);
}

#[test]
fn nets_are_drawn() {
    let sp = Sandbox::new();
    sp.write("rows", format!("{MARKUP},b\n{}y,{MARKUP}\ny,\n", "n,n\ny,y\n".repeat(20)));
    for (kind, model) in [("bn", "m.bif"), ("mrf", "m")] {
        let call = |verb| format!("{kind} {verb} rows --model {model}");
        page(&sp, &call("fit"), &["2 variables", ESCAPED]);
        page(&sp, &call("score"), &["log_likelihood", "></th><th class=\"\">row 41<", ESCAPED]);
    }
}

#[test]
fn em_is_plotted() {
    let sp = Sandbox::new();
    sp.write("rows", format!("a,b\n{}", "n,n\ny,y\ny,n\n,y\n,y\nn,\n".repeat(9)))
        .write("arcs", "a -> b");
    page(&sp, "bn fit rows --structure arcs --model m.bif", &["step of EM"]);
}

#[test]
fn a_report_destroys_nothing() {
    let sp = tagging();
    for (call, cause) in [
        ("train train --model m --report train", "this file is an input"),
        ("train train --model m --report ./m", "over another output"),
        ("train train --model m --report -", "over another output"),
        ("train train --model m --report nowhere/page.html", "its folder does not exist"),
        ("eval dev dev --out o --report o", "over another output"),
        ("eval dev dev --report dev", "this file is an input"),
    ] {
        assert!(sp.error(&format!("tag {call}")).contains(cause), "{call}");
    }
    assert_eq!((sp.read("m"), sp.read("o")), (None, None));
}

#[test]
#[ignore = "needs Chromium"]
fn a_browser_draws_the_plots_and_keeps_text_as_text() {
    let sp = tagging();
    page(&sp, "tag train train --dev dev --learner ssvm --model m", &[]);
    let chromium = |job: String| {
        let mut command = Command::new("chromium");
        // Its sandbox does not start under root, as in a container.
        command.args(["--headless", "--no-sandbox", "--window-size=1100,2000", &job]);
        command.arg(format!("--user-data-dir={}", sp.path("profile").display()));
        let output = command.arg(sp.path("page.html")).output().expect("chromium is installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let parsed = chromium("--dump-dom".into());
    assert!(parsed.contains(ESCAPED) && !parsed.contains("<script") && !parsed.contains("<img"));

    chromium(format!("--screenshot={}", sp.path("seen.png").display()));
    let seen = Picture::read(sp.path("seen.png")).unwrap().to_rgb8();
    // The lower bound's line, in the second colour, lies above the bars of the weights.
    let top = &seen.as_chunks::<3>().0[..1100 * 700];
    assert!(top.iter().filter(|&&pixel| pixel == [213, 94, 0]).count() > 150);
}
