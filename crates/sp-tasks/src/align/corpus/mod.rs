//! What unlabelled parallel text says about words: co-occurrence, IBM Model 1 and an HMM.

mod agreement;
mod cooccurrence;
mod grid;
mod hmm;
mod links;
mod pair_index;
mod spelling;
mod spool;
mod table;
mod text;
mod vocabulary;

use rayon::prelude::*;
use sp_core::Progress;
use sp_io::Result;

use self::agreement::Trainer;
use self::cooccurrence::Cooccurrence;
pub(crate) use self::grid::Grid;
pub(crate) use self::hmm::Jumps;
pub(crate) use self::links::{LinkModel, Lookup, Posteriors, Sentences};
pub(crate) use self::spelling::Spelling;
pub(crate) use self::table::{LinkCounts, Table, View, Words};
pub(crate) use self::text::Text;
use self::text::spool_error;
pub(crate) use self::vocabulary::{UNSEEN, Vocabulary, normalized, unaccented};
use crate::align::knob;

/// A pair that shares one sentence has only itself as evidence, which new text would not have.
pub(crate) const MIN_SHARED: u32 = 2;

fn dice(shared: u32, sentences: [u32; 2]) -> f32 {
    2.0 * shared as f32 / (sentences[0] as f32 + sentences[1] as f32).max(1.0)
}

#[derive(Debug, Clone)]
pub(crate) struct Statistics {
    /// From fine to coarse; the first is over whole words.
    pub tables: Vec<Table>,
    pub model1: LinkModel,
    pub hmm: LinkModel,
    /// The words of each side of the corpus.
    pub corpus_words: [f32; 2],
    pub corpus_pairs: u64,
}

fn corpus_words(table: &Table) -> [f32; 2] {
    table
        .words
        .each_ref()
        .map(|words| words.occurrences.iter().map(|&n| f64::from(n)).sum::<f64>() as f32)
}

impl Statistics {
    pub fn new(tables: Vec<Table>, model1: LinkModel, hmm: LinkModel, corpus_pairs: u64) -> Self {
        Self { corpus_words: corpus_words(&tables[0]), tables, model1, hmm, corpus_pairs }
    }

    pub fn learn(text: &Text, progress: &dyn Progress) -> Result<Self> {
        let mut views = vec![View::Word];
        for (name, default) in [("P1", 5.0), ("P2", 3.0), ("P3", 0.0)] {
            if knob(name, default) > 0.0 {
                views.push(View::Prefix(knob(name, default) as usize));
            }
        }
        let (spool, corpus_pairs) = (&text.spool, text.spool.pairs());
        progress.stage("counting words", Some(corpus_pairs * views.len() as u64));
        let (tables, classes) = count(text, &views, progress)?;
        let corpus_words = corpus_words(&tables[0]);

        let spellings = tables[0]
            .words
            .each_ref()
            .map(|words| words.vocabulary.words().map(Spelling::of).collect());
        let trainer = Trainer {
            spool,
            tables: &tables,
            classes: &classes,
            spellings,
            corpus_words,
            progress,
        };
        let train = |name: &str, model: LinkModel, passes: u64| {
            progress.stage(name, Some(corpus_pairs * passes));
            (0..passes).try_fold(model, |model, _| trainer.pass(&model)).map_err(spool_error)
        };
        let guess = |table: &Table| {
            let mut links = table.guess_links();
            table.leave_one_out(&mut links);
            links
        };
        let model1 = LinkModel { counts: tables.iter().map(guess).collect(), jumps: None };
        let model1 = train("IBM Model 1", model1, knob("M1", 2.0) as u64)?;
        let hmm = LinkModel { jumps: Some([hmm::initial_jumps(); 2]), ..model1.clone() };
        let hmm = train("HMM", hmm, knob("HMM", 4.0) as u64)?;
        Ok(Self { tables, model1, hmm, corpus_words, corpus_pairs })
    }
}

/// Each view's table, and its word for each word of the spool.
fn count(
    text: &Text,
    views: &[View],
    progress: &dyn Progress,
) -> Result<(Vec<Table>, Vec<[Vec<u32>; 2]>)> {
    let group = |&view: &View| {
        let [(source, source_classes), (target, target_classes)] =
            [0, 1].map(|side| text.group(view, side));
        let cooccurrence = Cooccurrence::new([source.vocabulary.len(), target.vocabulary.len()]);
        ((view, [source, target], cooccurrence), [source_classes, target_classes])
    };
    let (mut counts, classes): (Vec<_>, Vec<_>) = views.par_iter().map(group).unzip();
    let add = |block: &spool::Block| {
        counts.par_iter_mut().zip(&classes).for_each(|((_, _, cooccurrence), classes)| {
            cooccurrence.add(block, classes);
            progress.advance(block.len() as u64);
        });
    };
    text.spool.for_each_block(add).map_err(spool_error)?;
    let table = |(view, mut words, cooccurrence): (View, [Words; 2], Cooccurrence)| {
        let absent = ([UNSEEN; 2], 0);
        let (pairs, shared) = [absent].into_iter().chain(cooccurrence.candidates()).unzip();
        for (words, sentences) in words.iter_mut().zip(cooccurrence.sentences) {
            words.sentences = sentences;
        }
        Table::new(view, words, pairs, shared)
    };
    Ok((counts.into_par_iter().map(table).collect(), classes))
}
