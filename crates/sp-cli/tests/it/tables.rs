//! What `sp classify` makes of tables as R, pandas and spreadsheets write them.

use insta::assert_snapshot;
use serde_json::Value;

use crate::sandbox::Sandbox;

/// Age, income and whether they bought, which the income decides. Those who did not come first.
fn people() -> impl Iterator<Item = (usize, usize, &'static str)> + Clone {
    (0..40).map(|k| (20 + k * 7 % 31, 405 + 30 * k, if k < 20 { "no" } else { "yes" }))
}

fn table(header: &str, row: impl Fn(usize, usize, &str) -> String) -> String {
    let rows = people().map(|(age, income, bought)| row(age, income, bought) + "\n");
    format!("{header}\n{}", String::from_iter(rows))
}

fn clean() -> String {
    table("age,income,bought", |age, income, bought| format!("{age},{income},{bought}"))
}

fn grouped(amount: usize, mark: char) -> String {
    match amount / 1000 {
        0 => amount.to_string(),
        thousands => format!("{thousands}{mark}{:03}", amount % 1000),
    }
}

const TRAIN: &str = "classify train rows --label bought --lambda 0.01 --model m";

/// The probabilities that a model of `training` gives the rows of `test`.
fn answers(sp: &Sandbox, training: &str, options: &str, test: &str) -> String {
    sp.write("rows", training).run(0, &format!("{TRAIN} {options}"));
    sp.write("test", test).run(0, "classify predict test --model m --probabilities").0
}

fn assert_like_clean(sp: &Sandbox, text: &str, options: &str) {
    assert_eq!(answers(sp, text, options, text), answers(sp, &clean(), "", &clean()), "{text}");
    sp.run(0, "classify predict test --model m --out predicted");
    let figures = sp.write("gold", text).run(0, "classify eval gold predicted --json").0;
    assert_eq!(serde_json::from_str::<Value>(&figures).unwrap()["accuracy"], 1.0, "{text}");
}

#[test]
fn every_form_of_a_table_gives_the_model_of_its_csv() {
    let sp = Sandbox::new();
    let arff = "% made up\n@relation r\n@attribute age integer\n@attribute income real\n\
                @attribute bought {no,yes}\n@data";
    for text in [
        table(arff, |age, income, bought| format!("{age},{income},{bought}")),
        table(arff, |age, income, bought| {
            format!("{{0 {age}, 1 {income}{}}}", if bought == "yes" { ", 2 yes" } else { "" })
        }),
        table("age  income  bought", |age, income, bought| format!("{age:3}{income:8}  {bought}")),
        table("\"age\" \"income\" \"bought\"", |age, income, bought| {
            format!("\"r{income}\" {age} {income} \"{bought}\"")
        }),
    ] {
        assert_like_clean(&sp, &text, "");
    }
}

#[test]
fn amounts_are_numbers() {
    let sp = Sandbox::new();
    let dollars =
        |age, income, bought: &str| format!("{age},\"${}\",{bought}", grouped(income, ','));
    assert_like_clean(&sp, &table("age,income,bought", dollars), "");
    let euros = |age, income, bought: &str| format!("{age};{},00 €;{bought}", grouped(income, '.'));
    assert_like_clean(&sp, &table("age;income;bought", euros), "");
    let whole = |age, income, bought: &str| format!("{age}\t{} €\t{bought}", grouped(income, '.'));
    assert!(
        sp.write("rows", table("age\tincome\tbought", whole)).error(TRAIN).contains("--decimal")
    );
    sp.write("rows", "x,bought\n\"₹1,20,000\",yes\n\"₹80,000\",no\n").ok(TRAIN);
    let (rupees, plain) = ("x\n\"₹1,05,000\"\n", "x\n105000\n");
    let predict = |rows| sp.write("new", rows).ok("classify predict new --model m --probabilities");
    assert_eq!(predict(rupees), predict(plain));
}

#[test]
fn a_point_among_semicolons_is_refused_until_it_is_named() {
    let sp = Sandbox::new();
    let row = |age, income, bought: &str| format!("{age};{};{bought}", grouped(income, '.'));
    let text = table("age;income;bought", row);
    assert_snapshot!(sp.write("rows", &text).error(TRAIN), @"
    error: rows:22: `1.005` may mean 1.005 or 1005
    help: pass --decimal point or --decimal comma
    ");
    assert_like_clean(&sp, &text, "--decimal comma");
    assert!(sp.error("classify predict gold --model m").contains("--decimal"));
}

#[test]
fn the_numbers_of_rows_are_no_features() {
    let sp = Sandbox::new();
    for (name, step) in [("Unnamed: 0", 10), ("n", 30), ("index", 10)] {
        let row = |age, income, bought: &str| {
            format!("{},{age},{income},{bought}", (income - 400) / step)
        };
        assert_like_clean(&sp, &table(&format!("{name},age,income,bought"), row), "");
    }
    sp.write("rows", sp.read("gold").unwrap()).ok(&format!("{TRAIN} --numeric index"));
    assert!(sp.ok("inspect m").contains("3 numeric"));
}

#[test]
fn consecutive_numbers_are_kept_or_asked_about() {
    let sp = Sandbox::new();
    let under = |name: &str| {
        let row = |age, income, bought: &str| format!("{age},{},{bought}", 1950 + income / 30);
        table(&format!("age,{name},bought"), row)
    };
    assert_snapshot!(sp.write("rows", under("dose")).error(TRAIN), @"
    error: rows: `dose` holds each number from 1963 on just once
    help: if it numbers the rows, pass --ignore 'dose'; if it measures something, pass --numeric 'dose'
    ");
    let (year, dose) = (under("Year"), under("dose"));
    assert_eq!(answers(&sp, &year, "", &year), answers(&sp, &dose, "--numeric dose", &dose));
}

#[test]
fn the_next_month_is_no_other_coding() {
    let sp = Sandbox::new();
    let rows = |months: [&str; 3]| {
        table("month,income,bought", |age, income, bought| {
            format!("{},{income},{bought}", months[age % 3])
        })
    };
    let lines = answers(&sp, &rows(["Jan", "Feb", "Mar"]), "", &rows(["Apr"; 3]));
    assert_eq!(lines.lines().count(), 41);
}

#[test]
fn rows_without_a_known_label_are_not_learned() {
    let sp = Sandbox::new();
    let expected = answers(&sp, &clean(), "", &clean());
    for (label, options) in [("NA", ""), ("NA", "--missing NA"), ("?", ""), ("-9", "--missing -9")]
    {
        let text = clean() + &format!("30,900,{label}\n").repeat(50);
        assert_eq!(answers(&sp, &text, options, &clean()), expected, "{label}");
    }
}

#[test]
fn a_label_that_may_be_unknown_is_refused_until_it_is_named() {
    let sp = Sandbox::new();
    let train = "classify train t.csv --lambda 0.01 -m m";
    let table = |[a, b, odd]: [&str; 3]| format!("x,class\n1,{a}\n2,{a}\n50,{odd}\n8,{b}\n9,{b}\n");
    let predicts = |odd| sp.ok("classify predict t.csv -m m").lines().any(|line| line == odd);
    for labels @ [.., odd] in [["0", "1", "."], ["0", "1", "-"], ["no", "yes", "."]] {
        assert!(sp.write("t.csv", table(labels)).error(train).contains("--not-missing"));
        sp.ok(&format!("{train} --missing {odd}"));
        assert!(!predicts(odd));
        sp.ok(&format!("{train} --not-missing {odd}"));
        assert!(predicts(odd));
    }
    for labels in [["+", "0", "-"], ["cat", "dog", "-"]] {
        sp.write("t.csv", table(labels)).ok(train);
    }
}

#[test]
fn the_holes_of_r_are_holes_and_its_text_is_text() {
    let sp = Sandbox::new();
    let text = |hole| {
        format!(
            "n,land,bought\n1,\"NA\",yes\n{hole},\"DE\",no\n2,{hole},no\n1,\"DE\",no\n2,\"NA\",yes\n"
        )
    };
    let expected = answers(&sp, &text(""), "", &text(""));
    for options in ["", "--missing NA"] {
        assert_eq!(answers(&sp, &text("NA"), options, &text("NA")), expected);
        assert!(sp.ok("inspect m").contains("land = NA"));
    }
}

#[test]
fn a_row_of_totals_is_refused() {
    let sp = Sandbox::new();
    let (ages, incomes) =
        people().fold((0, 0), |sums, (age, income, _)| (sums.0 + age, sums.1 + income));
    let error = sp.write("rows", format!("{}{ages},{incomes},Total\n", clean())).error(TRAIN);
    assert_snapshot!(error, @"
    error: rows:42: this row holds the totals of the others
    help: remove it; if it is data, move it in among the other rows
    ");
}

#[test]
fn every_row_gets_a_prediction() {
    let sp = Sandbox::new();
    let predict = |rows| sp.write("new", rows).run(0, "classify predict new --model m").0;
    sp.write("rows", clean() + "30,,no\n").ok(TRAIN);
    assert_eq!(predict("age,income\n20,500\n,\nNA,NA\n60,1500\n"), "no\nno\nno\nyes\n");
    sp.ok(&format!("{TRAIN} --ignore age"));
    assert_eq!(predict("income\n\"\"\n500\n\n1500\n"), "no\nno\nno\nyes\n");
    sp.write("rows", "a 0:1\n 1:1\na,b 0:1 1:1\n \n")
        .ok("classify train rows --lambda 0.001 --model m");
    sp.ok("classify predict rows --model m --out predicted");
    assert_eq!(sp.read("predicted").unwrap(), b"a\n\na,b\n\n");
    assert!(sp.ok("classify eval rows predicted").starts_with("accuracy      100.00%"));
}

#[test]
fn yes_beside_its_capital_is_refused_or_merged() {
    let sp = Sandbox::new();
    let text = clean().replacen("yes", "Yes", 5);
    assert_snapshot!(sp.write("rows", &text).error(TRAIN), @"
    error: rows: `yes` and `Yes` look alike, but would be two labels
    help: if they are the same, pass --case merge; if not, pass --case keep
    ");
    assert_eq!(answers(&sp, &text, "--case merge", &text), answers(&sp, &clean(), "", &clean()));
}

#[test]
fn a_column_that_is_coded_otherwise_is_refused() {
    let sp = Sandbox::new();
    let coded = |[no, yes]: [&str; 2]| {
        table("vote,bought", |_, _, bought| {
            format!("{},{bought}", if bought == "no" { no } else { yes })
        })
    };
    sp.write("rows", coded(["n", "y"])).ok(TRAIN);
    assert_snapshot!(sp.write("new", coded(["0", "1"])).error("classify predict new --model m"), @"
    error: new: in 40 of 40 rows, `vote` has a category that training never saw
    help: write them as training did; if they are new, name them with --missing
    ");
    sp.ok("classify predict new --model m --missing 0 --missing 1");
}

#[test]
fn json_lines_are_no_table() {
    let sp = Sandbox::new();
    let text = "{\"x\": 1, \"bought\": \"no\"}\n{\"x\": 2, \"bought\": \"yes\"}\n";
    assert!(sp.write("rows", text).error(TRAIN).contains("this file holds JSON"));
}
