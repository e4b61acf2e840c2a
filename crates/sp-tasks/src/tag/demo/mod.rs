//! English sentences with people, places and organisations, for trying the tagger with no download.
//!
//! They were written for this project by a language model, and are model-labelled.

use super::Sentence;

/// Sentences to train on.
pub fn train() -> Vec<Sentence> {
    include_str!("train.txt").lines().map(parse).collect()
}

/// Other sentences to score on, most of whose names are new.
pub fn test() -> Vec<Sentence> {
    include_str!("test.txt").lines().map(parse).collect()
}

/// A name is written `New_York/LOC`.
fn parse(line: &str) -> Sentence {
    let (mut words, mut labels) = (Vec::new(), Vec::new());
    for item in line.split(' ') {
        let (name, kind) = item.split_once('/').unwrap_or((item, ""));
        for (place, word) in name.split('_').enumerate() {
            words.push(word);
            labels.push(match (kind, place) {
                ("", _) => "O".into(),
                (_, 0) => format!("B-{kind}"),
                _ => format!("I-{kind}"),
            });
        }
    }
    Sentence::from_words(words).with_labels(labels).expect("each word has a label")
}
