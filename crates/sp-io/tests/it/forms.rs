//! Tables that are not CSV, and the names of rows.

use sp_io::Input;
use sp_io::table::{TableOptions, is_unnamed};

use crate::table::read;

const ARFF: &str = "% a note\n\n@RELATION 'the days'\n@attribute sky {dull, 'very clear', NA}\n\
    @ATTRIBUTE \"deg C\"\tREAL % measured\n@attribute note string\n@data\n";

fn rows(text: &str) -> Vec<String> {
    read(TableOptions::new(), text).unwrap_or_else(|error| panic!("{text:?}: {error}"))
}

#[test]
fn aligned_columns_and_the_tables_of_r_read_as_csv() {
    for text in [
        "sky deg go\ndull 12 no\nclear NA yes\n",
        "sky     deg  go\ndull     12  no \nclear    NA  yes\n",
        "Days\nsky     deg  go\n-----   ---  ---\ndull     12  no\nclear    NA  yes\n",
        "     sky  deg   go\n0   dull   12   no\n1  clear  NaN  yes\n",
        "\"sky\" \"deg\" \"go\"\n\"1\" \"dull\" 12 \"no\"\n\"2\" \"clear\" NA \"yes\"\n",
        "\"sky\",\"deg\",\"go\"\n\"7\",\"dull\",12,\"no\"\n\"2\",\"clear\",NA,\"yes\"\n",
        "sky deg go\n1 dull 12 no\n2 clear NA yes\n",
        "sky\tdeg\tgo\nMon\tdull\t12\tno\nTue\tclear\tNA\tyes\n",
        "| sky | deg | go |\n|:---|---:|----|\n| dull | 12 | no |\n| clear | | yes |\n",
    ] {
        let clean = ["sky/deg/go", "dull/12/no", "clear//yes"];
        assert_eq!(rows(text), clean, "{text:?}");
        assert_eq!(read(TableOptions::new().expect(["go", "sky"]), text).unwrap(), clean);
    }
    assert_eq!(
        rows("my town   n\nNew York  1\nRome      2"),
        ["my town/n", "New York/1", "Rome/2"]
    );
    assert_eq!(rows("a   b\nx   1,5\ny   2,5"), ["a/b", "x/1,5", "y/2,5"]);
    assert_eq!(read(TableOptions::new().separator(b' '), "a b c\n1  3").unwrap()[1], "1//3");
}

#[test]
fn the_spaces_of_a_text_separate_nothing() {
    for text in ["town\nNew York\nSan Jose", "my town\nNew York\nSan Jose", "a\nclass 1\nclass 2"] {
        assert_eq!(rows(text), Vec::from_iter(text.lines()));
    }
    assert_eq!(rows("A b\nmy name,n\nAda King,1\nBo Li,2")[0], "my name/n");
}

#[test]
fn a_backslash_escapes_a_quote_only_where_nothing_else_reads() {
    let text = r#""a" "b"
"say \"hi\"" "5\""
"x\" y" "z""#;
    assert_eq!(rows(text), ["a/b", "say \"hi\"/5\"", "x\" y/z"]);
    assert_eq!(rows("a,b\n\"C:\\\",\"x\""), ["a/b", "C:\\/x"]);
}

#[test]
fn the_names_of_rows_can_be_had() {
    for text in [",a,b\nP17,x,u\n", "\"a\" \"b\"\n\"P17\" \"x\" \"u\"\n"] {
        let mut table = TableOptions::new().open(Input::text("t", text).lines().unwrap()).unwrap();
        assert!(table.has_row_names());
        assert_eq!(table.next_row().unwrap().unwrap().row_name(), Some("P17"));
    }
    assert_eq!(rows(",a,b\n,1,2\n,3,4"), ["a/b", "1/2", "3/4"]);
    let names = ["Unnamed: 0", "Unnamed: 0.1", "...1", "Unnamed: x", "..."];
    assert_eq!(names.map(is_unnamed), [true, true, true, false, false]);
}

#[test]
fn arff_is_read_dense_and_sparse() {
    let data =
        "'very clear', 24.5, 'it\\'s, so'\n% no row\nNA,?,'?' % why\n{1 3, 2 x}\n{}\ndull 1 y";
    let text = format!("{ARFF}{data}");
    assert_eq!(
        rows(&text),
        ["sky/deg C/note", "very clear/24.5/it's, so", "NA//?", "dull/3/x", "dull/0/0", "dull/1/y"]
    );
    let table = TableOptions::new().open(Input::text("t", &text).lines().unwrap()).unwrap();
    assert_eq!(table.declared(0).unwrap(), ["dull", "very clear", "NA"]);
    assert_eq!(table.declared(1), None);
}

#[test]
fn what_is_no_table_is_refused_with_its_cause() {
    for (text, line, cause) in [
        (&*format!("{ARFF}wet,1,x"), Some(8), "`wet` is no value of `sky`"),
        (&format!("{ARFF}dull,1"), Some(8), "has 2 values"),
        (&format!("{ARFF}dull,1,x,{{5}}"), Some(8), "ends in `{5}`"),
        (&format!("{ARFF}{{3 1}}"), Some(8), "a new index"),
        (&format!("{ARFF}{{1 1"), Some(8), "a new index"),
        (&format!("{ARFF}'dull,1,x"), Some(8), "never closed"),
        ("@relation r\n@attribute a relational\n", Some(2), "has the type"),
        ("@relation r\n@attribute a {x,y\n", Some(2), "never closed"),
        ("@relation r\n@attribute a real\n", None, "no `@data`"),
        ("{\"a\": 1, \"b\": 2}\n{\"a\": 3, \"b\": 4}\n", None, "holds JSON"),
        ("\n[\n {\"a\": 1},\n {\"a\": 2}\n]\n", None, "holds JSON"),
        ("[1,2]\n[3,4]\n", None, "holds JSON"),
        (",age,pay\n,mean,sum\nkey,,\nx,1,2\n", Some(2), "second header"),
        ("a\tb\nx\t1\t2\nx\t3\t4\n", Some(3), "`x` repeats"),
    ] {
        let error = read(TableOptions::new(), text).unwrap_err();
        assert!(error.line() == line && error.message().contains(cause), "{text:?}: {error}");
    }
}
