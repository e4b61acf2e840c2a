//! Training and using an aligner on the embedded corpus.

use std::sync::Mutex;

use sp_tasks::align::{Aligner, AlignerBuilder, Dictionary, Link, PairSource, Pairs, Scores, demo};
use sp_tasks::sp_core::Progress;
use sp_tasks::sp_learn::{Learner, Perceptron, Ssvm};

fn builder() -> AlignerBuilder {
    Aligner::builder().corpus(demo::corpus()).corpus(demo::test_text())
}

fn test_aer(aligner: &Aligner) -> f64 {
    let (test, mut scores) = (demo::test(), Scores::default());
    for (gold, links) in
        test.links().unwrap().iter().zip(aligner.align_pairs(test.pairs()).unwrap())
    {
        scores.add(gold, &Vec::from_iter(links.iter().map(|scored| scored.link)));
    }
    scores.aer()
}

fn bytes(aligner: &Aligner) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    aligner.save(folder.path().join("model")).unwrap();
    std::fs::read(folder.path().join("model")).unwrap()
}

#[test]
fn every_learner_improves_on_the_corpus_alone() {
    let unlabelled = test_aer(&builder().fit(&Pairs::default(), Ssvm::new()).unwrap());
    assert!(unlabelled < 0.25, "{unlabelled}");
    for learner in [Learner::from(Ssvm::new()), Perceptron::new().into()] {
        let aer = test_aer(&builder().fit(&demo::train(), learner.clone()).unwrap());
        assert!(aer < unlabelled, "{learner}: {aer} against {unlabelled}");
    }
}

#[test]
fn a_loaded_model_gives_the_same_scores_and_bytes() {
    let aligner = builder().fit(&demo::train(), Ssvm::new().lambda(0.1)).unwrap();
    let folder = tempfile::tempdir().unwrap();
    aligner.save(folder.path().join("model")).unwrap();
    let loaded = Aligner::load(folder.path().join("model")).unwrap();
    let test = demo::test();
    assert_eq!(
        loaded.align_pairs(test.pairs()).unwrap(),
        aligner.align_pairs(test.pairs()).unwrap()
    );
    assert!(bytes(&loaded) == bytes(&aligner));
}

#[test]
fn the_model_does_not_depend_on_the_number_of_threads() {
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| bytes(&builder().fit(&demo::train(), Ssvm::new()).unwrap()))
    });
    assert!(one == three);
}

#[test]
fn a_dictionary_links_words_that_the_corpus_lacks() {
    let entries = sp_tasks::Input::text("dictionary", "zebra\tquagga\nigloo\tcabane\n");
    let with = builder().dictionary(Dictionary::read(entries).unwrap());
    let crossed = |builder: AlignerBuilder| {
        let aligner = builder.fit(&demo::train(), Ssvm::new()).unwrap();
        let links = aligner.align("the zebra igloo", "la cabane quagga").unwrap();
        links.contains(&Link { source: 1, target: 2 })
            && !links.contains(&Link { source: 1, target: 1 })
    };
    assert!(crossed(with));
    assert!(!crossed(builder()));
}

#[derive(Default)]
struct Warnings(Mutex<Vec<String>>);

impl Progress for Warnings {
    fn warn(&self, text: &str) {
        self.0.lock().unwrap().push(text.to_owned());
    }
}

#[test]
fn a_corpus_with_swapped_languages_is_noticed() {
    let (warnings, test) = (Warnings::default(), demo::test());
    let swapped = String::from_iter(test.pairs().iter().map(|pair| {
        let [source, target] = [Vec::from_iter(pair.source()), Vec::from_iter(pair.target())];
        format!("{} ||| {}\n", target.join(" "), source.join(" "))
    }));
    let builder = builder().corpus(PairSource::text("other", &swapped));
    builder
        .fit(&demo::train(), sp_tasks::Training::from(Perceptron::new()).progress(&warnings))
        .unwrap();
    insta::assert_snapshot!(warnings.0.lock().unwrap().join("\n"), @"other: the two languages seem to be swapped; give them in the same order in every file");
}

#[test]
fn a_dictionary_with_swapped_columns_is_noticed() {
    let (warnings, train) = (Warnings::default(), demo::train());
    let entries = train.pairs().iter().zip(train.links().unwrap()).flat_map(|(pair, gold)| {
        gold.sure().iter().map(|link| {
            let source = pair.source().nth(link.source as usize).unwrap();
            format!("{}\t{source}\n", pair.target().nth(link.target as usize).unwrap())
        })
    });
    let file = sp_tasks::Input::text("swapped", &String::from_iter(entries));
    let builder = builder().dictionary(sp_tasks::align::Dictionary::read(file).unwrap());
    builder.fit(&train, sp_tasks::Training::from(Perceptron::new()).progress(&warnings)).unwrap();
    insta::assert_snapshot!(warnings.0.lock().unwrap().join("\n"), @"the dictionary's columns seem to be swapped; put the source word first");
}
