//! What holds for any text file and any model file.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use insta::assert_snapshot;
use sp_io::ModelFile;

use crate::sandbox::{LINKS, MODEL, PAIRS, Sandbox};

const DICTIONARY: &str = "cat\tchat\t0.5\ncafé\tcafé\n";

/// Ways of saving a text that must not change its meaning.
pub const WAYS: [fn(&str) -> Vec<u8>; 7] = [
    |text| text.replace('\n', "\r\n").into(),
    |text| text.replace('\n', "\r").into(),
    |text| format!("\u{feff}{text}").into(),
    |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    |text| text.trim_end().into(),
    |text| text.replace('\n', " \t \n").into(),
    gzip,
];

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

pub fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|c| u8::try_from(c).unwrap()).collect()
}

/// Trains with every kind of input saved by `save`.
fn train_on_all(sp: &Sandbox, save: fn(&str) -> Vec<u8>, options: &str) -> Vec<u8> {
    sp.write("p", save(PAIRS)).write("l", save(LINKS)).write("d", save(DICTIONARY));
    sp.train(&format!("p --links l --corpus p --dictionary d {options}"))
}

#[test]
fn line_ends_marks_blanks_and_gzip_give_the_clean_result() {
    let sp = Sandbox::trained();
    let (model, links) = (train_on_all(&sp, |text| text.into(), ""), sp.predict(PAIRS));
    for (way, save) in WAYS.into_iter().enumerate() {
        assert!(train_on_all(&sp, save, "") == model, "way {way}");
        assert_eq!(sp.predict(save(PAIRS)), links, "way {way}");
    }
}

#[test]
fn latin1_needs_the_option_and_then_equals_utf8() {
    let sp = Sandbox::trained();
    sp.write("old", latin1(PAIRS));
    assert_snapshot!(sp.error("align train old --links links --model m"), @"
    error: old:7: this line is not valid UTF-8
    help: name the file's encoding, as in --encoding latin1
    ");
    assert_eq!(
        sp.ok("align predict old --model model --scores --encoding latin1"),
        sp.predict(PAIRS)
    );
    assert!(
        train_on_all(&sp, latin1, "--encoding latin1") == train_on_all(&sp, |text| text.into(), "")
    );
}

#[test]
fn nan_and_infinity_are_refused_with_file_and_line() {
    let sp = Sandbox::new();
    let errors = ["NaN", "inf", "-Infinity"].map(|weight| {
        sp.write("words", format!("cat\tchat\t1\ndog\tchien\t{weight}\n"));
        sp.error("align train pairs --links links --dictionary words --model m")
    });
    assert_snapshot!(errors.concat(), @"
    error: words:2: the weight `NaN` is not a finite number
    help: give the entry a finite weight, or remove it
    error: words:2: the weight `inf` is not a finite number
    help: give the entry a finite weight, or remove it
    error: words:2: the weight `-Infinity` is not a finite number
    help: give the entry a finite weight, or remove it
    ");
}

#[test]
fn nothing_to_train_on_leaves_no_model() {
    let sp = Sandbox::new();
    sp.write("empty", "").write("blank", "\n".repeat(8));
    let errors = [
        "empty",
        "empty --links empty",
        "blank --links blank",
        "pairs --links blank",
        "empty --links empty --corpus pairs",
    ]
    .map(|files| sp.error(&format!("align train {files} --model m")));
    assert_snapshot!(errors.concat(), @"
    error: empty: there is no sentence pair to train on
    help: write one pair a line, as `source words ||| target words`
    error: empty: there is no sentence pair to train on
    help: write one pair a line, as `source words ||| target words`
    error: blank: there is no sentence pair to train on
    help: write one pair a line, as `source words ||| target words`
    error: blank:1: this file has nothing on 8 of the 8 pairs, so it seems to cover only some
    help: keep only the pairs that it covers; if the others have no links, pass --allow-unlinked
    error: empty: there is no sentence pair to train on
    help: write one pair a line, as `source words ||| target words`
    ");
    assert_eq!(sp.read("m"), None);
}

#[test]
fn a_bad_model_file_says_what_is_wrong_with_it() {
    let sp = Sandbox::new();
    let mut damaged = MODEL.clone();
    damaged[MODEL.len() - 20] ^= 1;
    let mut newer = MODEL.clone();
    let version = br#"\"version\":"#;
    newer[MODEL.windows(version.len()).position(|window| window == version).unwrap()
        + version.len()] = b'9';
    let (body, checksum) = newer.split_last_chunk_mut().unwrap();
    *checksum = crc32fast::hash(body).to_le_bytes();
    sp.write("short", &MODEL[..MODEL.len() / 2]).write("damaged", damaged).write("newer", newer);
    sp.write("tagger", ModelFile::new("tag", &()).unwrap().to_bytes());

    let errors = ["short", "damaged", "newer", "tagger", "pairs"]
        .map(|model| sp.error(&format!("align predict pairs --model {model}")));
    assert_snapshot!(errors.concat(), @"
    error: short: the model file is cut short
    help: copy the file again, or train the model again
    error: damaged: the model file is damaged: its checksum does not match
    help: copy the file again, or train the model again
    error: newer: the model file is newer than this program: its format is 9, and formats up to 1 are known
    help: update sp, or train the model again
    error: tagger: this is a model of another task: `tag`, not `align`
    help: `sp align train` writes the right kind
    error: pairs: this is not a model file
    help: `train` writes one, at the path given to --model
    ");
    assert_eq!(sp.error("inspect short"), errors[0]);
}
