//! Reads the corpus once, into vocabularies and a spool.

use std::path::Path;

use sp_core::Progress;
use sp_io::{Error, Result};

use super::MIN_SHARED;
use super::spool::{Spool, spool_error};
use super::table::{View, Words};
use super::vocabulary::{Vocabulary, normalized};
use crate::align::sample::{Sample, Trust};
use crate::align::{Dictionary, Pair, PairSource, Pairs};

/// Longer pairs say little about any one word, and cost the square of their length.
const MAX_WORDS: usize = 1000;
const PAIRS_A_REPORT: u64 = 1024;
const EARLIER: &str = "the pairs that came before";

#[derive(Default)]
pub(crate) struct Text {
    pub(super) spool: Spool,
    /// How many of its pairs are no sentences.
    pub(super) dictionary_pairs: u64,
    vocabularies: [Vocabulary; 2],
    occurrences: [Vec<u64>; 2],
    trust: Trust,
}

impl Text {
    pub(crate) fn new(trust: Trust) -> Self {
        Self { trust, ..Self::default() }
    }

    pub(crate) fn read(&mut self, source: &PairSource, progress: &dyn Progress) -> Result<()> {
        let mut reader = source.open()?;
        let name = source.name().display();
        progress.stage(&format!("reading {name}"), reader.total_bytes());
        let (mut pair, mut reported, mut too_long) = (Pair::default(), 0, 0);
        let pairs_before = self.spool.pairs();
        let mut sample = Sample::new(self.trust, Some(source.name()));
        let (earlier, mut lines) = (self.occurrences.clone(), 0_u64);
        while reader.read_into(&mut pair)? {
            // The first text has nothing to differ from, and would never fill its sample.
            if pairs_before > 0 || lines < PAIRS_A_REPORT {
                sample.add(&pair, |side, word| self.count(&earlier, side, word));
            }
            lines += 1;
            too_long += usize::from(is_too_long(&pair));
            self.add(&pair)?;
            if lines.is_multiple_of(PAIRS_A_REPORT) {
                sample.judge(EARLIER, progress)?;
                progress.proceed()?;
                let read = reader.bytes_read();
                progress.advance(read - std::mem::replace(&mut reported, read));
            }
        }
        sample.judge(EARLIER, progress)?;
        if too_long > 0 {
            let pairs = sp_io::counted(too_long, "pair");
            progress
                .warn(&format!("{name}: left out {pairs} of more than {MAX_WORDS} words a side"));
        }
        if self.spool.pairs() == pairs_before {
            return Err(Error::new("there is no sentence pair to train on")
                .in_file(source.name())
                .with_help("write one pair a line, as `source words ||| target words`"));
        }
        Ok(())
    }

    pub(crate) fn add_all(&mut self, pairs: &Pairs, progress: &dyn Progress) -> Result<()> {
        let mut sample = Sample::new(self.trust, Some(pairs.name()));
        for pair in pairs.pairs().iter().take(PAIRS_A_REPORT as usize) {
            sample.add(pair, |side, word| self.count(&self.occurrences, side, word));
        }
        sample.judge(EARLIER, progress)?;
        for some in pairs.pairs().chunks(PAIRS_A_REPORT as usize) {
            progress.proceed()?;
            some.iter().try_for_each(|pair| self.add(pair))?;
        }
        Ok(())
    }

    /// Adds each known translation often enough to enter the translation table.
    pub(crate) fn add_dictionary(
        &mut self,
        dictionary: &Dictionary,
        progress: &dyn Progress,
    ) -> Result<()> {
        // An entry is no sentence.
        let trust = Trust { is_split: true, ..self.trust };
        let mut sample = Sample::new(trust, Some(Path::new("the dictionary")));
        let earlier = self.occurrences.clone();
        for (source, target, _) in dictionary.entries().filter(|entry| entry.2 > 0.0) {
            let pair = Pair::new(source, target);
            progress.proceed()?;
            sample.add(&pair, |side, word| self.count(&earlier, side, word));
            let before = self.spool.pairs();
            (0..MIN_SHARED).try_for_each(|_| self.add(&pair))?;
            self.dictionary_pairs += self.spool.pairs() - before;
        }
        sample.judge("the sentence pairs", progress)
    }

    fn count(&self, occurrences: &[Vec<u64>; 2], side: usize, word: &str) -> f32 {
        let number = self.vocabularies[side].get(word) as usize;
        occurrences[side].get(number).map_or(0.0, |&count| count as f32)
    }

    fn add(&mut self, pair: &Pair) -> Result<()> {
        if pair.has_empty_side() || is_too_long(pair) {
            return Ok(());
        }
        let block = self.spool.next_pair().map_err(spool_error)?;
        let mut add = |side: usize, tokens: &mut dyn Iterator<Item = &str>| {
            let (vocabulary, occurrences) =
                (&mut self.vocabularies[side], &mut self.occurrences[side]);
            let number = |token| {
                let word = vocabulary.insert(&normalized(token));
                if word as usize >= occurrences.len() {
                    occurrences.resize(word as usize + 1, 0);
                }
                occurrences[word as usize] += 1;
                word
            };
            block.push(side, tokens.map(number));
        };
        add(0, &mut pair.source());
        add(1, &mut pair.target());
        Ok(())
    }

    /// One side's words as `view` groups them, and the group of each word of the spool.
    pub(super) fn group(&self, view: View, side: usize) -> (Words, Vec<u32>) {
        let mut vocabulary = Vocabulary::default();
        let words = self.vocabularies[side].words();
        let classes: Vec<u32> = words.map(|word| vocabulary.insert(&view.of(word))).collect();
        let mut occurrences = vec![0.0; vocabulary.len()];
        for (&class, &count) in classes.iter().zip(&self.occurrences[side]) {
            occurrences[class as usize] += count as f32;
        }
        (Words { vocabulary, occurrences, sentences: Vec::new() }, classes)
    }
}

fn is_too_long(pair: &Pair) -> bool {
    pair.source().len().max(pair.target().len()) > MAX_WORDS
}
