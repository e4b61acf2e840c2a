//! One pass of EM by agreement (Liang, Taskar and Klein, 2006): a link's expected count is the
//! product of its posteriors in the two directions. Costs O(pairs of words × tables).
//!
//! Threads list the links of fixed runs of sentences, and the lists are summed in order, so the
//! result does not depend on the number of threads.

use std::io;

use rayon::prelude::*;
use sp_core::Progress;

use super::hmm::{self, JUMPS, Jumps};
use super::links::{LinkModel, Lookup, Posteriors, Sentences};
use super::pair_index::ABSENT;
use super::spelling::Spelling;
use super::spool::{Block, Spool};
use super::table::{LinkCounts, Table};

const PAIRS_A_TASK: usize = 128;
/// Tasks whose lists are held at once.
const TASKS_A_ROUND: usize = 128;
/// Smaller expected counts are dropped, which leaves a few links a word.
const NEGLIGIBLE: f32 = 1e-3;

pub(super) struct Trainer<'a> {
    pub spool: &'a Spool,
    pub tables: &'a [Table],
    /// Per table and side, the table's word for each word of the spool.
    pub classes: &'a [[Vec<u32>; 2]],
    /// Per side, for each word of the spool.
    pub spellings: [Vec<Spelling>; 2],
    pub corpus_words: [f32; 2],
    pub progress: &'a dyn Progress,
}

/// What one task found.
struct Expectations {
    /// Per table: a slot, its two words, and the expected count.
    links: Vec<Vec<(u32, [u32; 2], f32)>>,
    jumps: [Jumps; 2],
}

impl Trainer<'_> {
    pub fn pass(&self, model: &LinkModel) -> io::Result<LinkModel> {
        let mut sums: Vec<Sums> = self.tables.iter().map(Sums::new).collect();
        let mut jumps = [[0.0_f64; JUMPS]; 2];
        self.spool.for_each_block(|block| {
            let starts: Vec<usize> = (0..block.len()).step_by(PAIRS_A_TASK).collect();
            for round in starts.chunks(TASKS_A_ROUND) {
                let found: Vec<Expectations> = round
                    .par_iter()
                    .map_init(Default::default, |buffers, &start| {
                        self.expect(model, block, start, buffers)
                    })
                    .collect();
                sums.par_iter_mut().enumerate().for_each(|(table, sums)| {
                    found.iter().for_each(|task| sums.add(&task.links[table]));
                });
                for task in &found {
                    let sums = jumps.as_flattened_mut().iter_mut();
                    sums.zip(task.jumps.as_flattened()).for_each(|(sum, &n)| *sum += f64::from(n));
                }
            }
        })?;
        let counts = sums.iter().zip(self.tables).map(|(sums, table)| sums.counts(table)).collect();
        let jumps = jumps.map(|counts| hmm::normalized(counts.map(|count| count as f32)));
        Ok(LinkModel { counts, jumps: model.jumps.map(|_| jumps) })
    }

    fn expect(
        &self,
        model: &LinkModel,
        block: &Block,
        start: usize,
        (sentences, posteriors): &mut (Sentences, Posteriors),
    ) -> Expectations {
        let tables = self.tables;
        sentences.lookups.resize_with(tables.len(), Lookup::default);
        let mut found =
            Expectations { links: vec![Vec::new(); tables.len()], jumps: [[0.0; JUMPS]; 2] };
        let pairs = start..block.len().min(start + PAIRS_A_TASK);
        for pair in pairs.clone() {
            for ((lookup, table), classes) in
                sentences.lookups.iter_mut().zip(tables).zip(self.classes)
            {
                for (side, words) in lookup.words.iter_mut().enumerate() {
                    words.clear();
                    let sentence = block.sentence(side, pair).iter();
                    words.extend(sentence.map(|&word| classes[side][word as usize]));
                }
                lookup.find_slots(table);
            }
            for (side, spellings) in sentences.spellings.iter_mut().enumerate() {
                spellings.clear();
                let sentence = block.sentence(side, pair).iter();
                spellings.extend(sentence.map(|&word| self.spellings[side][word as usize]));
            }
            posteriors.infer(tables, sentences, model, 0..tables.len(), self.corpus_words);

            let [forward, backward] = &posteriors.directions;
            for source in 0..forward.rows() {
                for (target, &chosen) in forward.row(source).iter().enumerate() {
                    if chosen < NEGLIGIBLE {
                        continue;
                    }
                    let count = chosen * backward.get(target, source);
                    if count >= NEGLIGIBLE {
                        for (links, Lookup { words, slots }) in
                            found.links.iter_mut().zip(&sentences.lookups)
                        {
                            let slot = slots[source * forward.columns() + target];
                            links.push((slot, [words[0][source], words[1][target]], count));
                        }
                    }
                }
            }
            let sums = found.jumps.as_flattened_mut().iter_mut();
            sums.zip(posteriors.expected_jumps.as_flattened()).for_each(|(sum, n)| *sum += n);
        }
        self.progress.advance(pairs.len() as u64);
        found
    }
}

/// In `f64`, because an `f32` stops growing at 16 million.
struct Sums {
    pairs: Vec<f64>,
    words: [Vec<f64>; 2],
}

impl Sums {
    fn new(table: &Table) -> Self {
        let words = table.words.each_ref().map(|words| vec![0.0; words.occurrences.len()]);
        Self { pairs: vec![0.0; table.pairs.len()], words }
    }

    fn add(&mut self, links: &[(u32, [u32; 2], f32)]) {
        for &(slot, [source, target], count) in links {
            self.pairs[slot as usize] += f64::from(count);
            self.words[0][source as usize] += f64::from(count);
            self.words[1][target as usize] += f64::from(count);
        }
    }

    fn counts(&self, table: &Table) -> LinkCounts {
        let narrow = |sums: &Vec<f64>| sums.iter().map(|&sum| sum as f32).collect::<Vec<f32>>();
        let mut counts =
            LinkCounts { pairs: narrow(&self.pairs), words: self.words.each_ref().map(narrow) };
        counts.pairs[ABSENT as usize] = 0.0;
        table.leave_one_out(&mut counts);
        counts
    }
}
