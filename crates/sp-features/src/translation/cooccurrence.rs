//! Which words share sentence pairs, and how often: the candidates of the translation table.
//!
//! Counts one word at a time into a dense array, through an inverted index of the block, so that
//! the whole table of co-occurrences never exists. Each word keeps its best partners by Dice.

use rayon::prelude::*;
use sp_core::Progress;
use sp_io::Result;
use sp_learn::Workers;

use super::spool::Block;

/// Words that one task handles; few, because the frequent ones come first and take longest.
const WORDS_A_TASK: usize = 64;
const SENTENCES_A_FETCH: usize = 64;
const FEWEST_PARTNERS: usize = 6;

/// Counts over the blocks seen so far. Words count once per sentence.
pub(super) struct Cooccurrence<'a> {
    /// Per side, the sentences that have each word.
    pub sentences: [Vec<u32>; 2],
    /// Per side, each word's best partners, with the sentence pairs that they share.
    partners: [Vec<Vec<(u32, u32)>>; 2],
    /// They take the words in turn.
    workers: &'a dyn Workers,
}

impl<'a> Cooccurrence<'a> {
    pub(super) fn new(sizes: [usize; 2], workers: &'a dyn Workers) -> Self {
        let sentences = sizes.map(|size| vec![0; size]);
        Self { sentences, partners: sizes.map(|size| vec![Vec::new(); size]), workers }
    }

    /// `classes` maps the block's words to the ones that are counted here.
    pub(super) fn add(
        &mut self,
        block: &Block,
        classes: &super::Classes,
        progress: &dyn Progress,
    ) -> Result<()> {
        let mut distinct = Block::default();
        let places = [0, 1].map(|side| {
            let mut places = vec![Vec::new(); self.sentences[side].len()];
            for sentence in 0..block.len() as u32 {
                let words = block.sentence(side, sentence as usize).iter();
                let is_new = |&class: &u32| {
                    let places: &mut Vec<u32> = &mut places[class as usize];
                    let is_new = places.last() != Some(&sentence);
                    places.extend(is_new.then_some(sentence));
                    is_new
                };
                distinct.push(side, words.map(|&word| classes[side][word as usize]).filter(is_new));
            }
            for (count, places) in self.sentences[side].iter_mut().zip(&places) {
                *count += places.len() as u32;
            }
            places
        });
        let (rank, count) = (self.workers.rank(), self.workers.count());
        for (side, partners) in self.partners.iter_mut().enumerate() {
            let (own, other) = (&self.sentences[side], &self.sentences[1 - side]);
            let words = partners.par_iter_mut().zip(&places[side]).zip(own).enumerate();
            words.with_min_len(WORDS_A_TASK).try_for_each_init(
                || Tally::new(other.len()),
                |tally, (word, ((partners, places), &frequency))| {
                    if frequency >= super::MIN_SHARED && !places.is_empty() && word % count == rank
                    {
                        progress.proceed()?;
                        partners.iter().for_each(|&(word, shared)| tally.add(&[word], shared));
                        for places in places.chunks(SENTENCES_A_FETCH) {
                            let sentences =
                                places.iter().map(|&at| distinct.sentence(1 - side, at as usize));
                            fetch(sentences.clone());
                            sentences.for_each(|words| tally.add(words, 1));
                        }
                        *partners = tally.take_best(frequency, other);
                    }
                    Ok::<_, sp_core::Error>(())
                },
            )?;
        }
        Ok(())
    }

    /// The pairs that either word kept, sorted, with the sentence pairs that they share.
    pub(super) fn candidates(&self) -> Result<Vec<([u32; 2], u32)>> {
        let mut candidates = Vec::new();
        for (side, partners) in self.partners.iter().enumerate() {
            for (word, partners) in (0..).zip(partners) {
                candidates.extend(partners.iter().map(|&(partner, shared)| {
                    (if side == 0 { [word, partner] } else { [partner, word] }, shared)
                }));
            }
        }
        if self.workers.count() > 1 {
            candidates = gather(self.workers, &candidates)?;
        }
        // A word that dropped a partner for a while has the lower count of the two.
        candidates.par_sort_unstable_by_key(|&(pair, shared)| (pair, std::cmp::Reverse(shared)));
        candidates.dedup_by_key(|&mut (pair, _)| pair);
        Ok(candidates)
    }
}

/// The candidates of all workers.
fn gather(workers: &dyn Workers, own: &[([u32; 2], u32)]) -> Result<Vec<([u32; 2], u32)>> {
    let numbers = own.iter().flat_map(|&([a, b], shared)| [a, b, shared].map(f64::from));
    let all = workers.concatenate(&Vec::from_iter(numbers))?;
    let candidate = |&[a, b, shared]: &[f64; 3]| ([a as u32, b as u32], shared as u32);
    Ok(all.as_chunks().0.iter().map(candidate).collect())
}

/// Brings scattered sentences into the cache. Here the misses overlap; in the count, where the end
/// of each sentence is a mispredicted branch, they would come one by one.
fn fetch<'a>(sentences: impl Iterator<Item = &'a [u32]>) {
    let touch = |words: &[u32]| match words {
        [] => 0,
        [first, ..] => first ^ words[words.len() / 2] ^ words[words.len() - 1],
    };
    std::hint::black_box(sentences.fold(0, |all, words| all ^ touch(words)));
}

/// One word's counts of all its partners.
struct Tally {
    shared: Vec<u32>,
    /// The first `count` entries are the partners seen. One more is scratch space.
    seen: Vec<u32>,
    count: usize,
}

impl Tally {
    fn new(size: usize) -> Self {
        Self { shared: vec![0; size], seen: vec![0; size + 1], count: 0 }
    }

    #[inline]
    fn add(&mut self, words: &[u32], amount: u32) {
        let mut count = self.count;
        for &word in words {
            let shared = &mut self.shared[word as usize];
            // Whether a partner is new cannot be predicted, so this does not branch on it.
            self.seen[count] = word;
            count += usize::from(*shared == 0);
            *shared += amount;
        }
        self.count = count;
    }

    fn take_best(&mut self, frequency: u32, frequencies: &[u32]) -> Vec<(u32, u32)> {
        let seen = self.seen[..std::mem::take(&mut self.count)].iter();
        let mut ranked: Vec<(f32, u32, u32)> = seen
            .map(|&word| (word, std::mem::take(&mut self.shared[word as usize])))
            .filter(|&(_, shared)| shared >= super::MIN_SHARED)
            .map(|(word, shared)| {
                (super::dice(shared, [frequency, frequencies[word as usize]]), word, shared)
            })
            .collect();
        // Frequent words have more translations, and more frequent neighbours that outrank them.
        let keep = FEWEST_PARTNERS + 2 * frequency.isqrt() as usize;
        if ranked.len() > keep {
            ranked.select_nth_unstable_by(keep, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            ranked.truncate(keep);
        }
        ranked.iter().map(|&(_, word, shared)| (word, shared)).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(32))]

        /// With so few words, none has to drop a partner.
        #[test]
        fn counts_match_brute_force(
            pairs in prop::collection::vec(prop::array::uniform2(prop::collection::vec(0..8_u32, 1..5)), 1..30),
        ) {
            let mut block = Block::default();
            for pair in &pairs {
                (0..2).for_each(|side| block.push(side, pair[side].iter().copied()));
            }
            let mut cooccurrence = Cooccurrence::new([8, 8], &sp_learn::Alone);
            cooccurrence.add(&block, &[(0..8).collect(), (0..8).collect()], &sp_core::Silent).unwrap();
            let shared = |[source, target]: [u32; 2]| {
                pairs.iter().filter(|pair| pair[0].contains(&source) && pair[1].contains(&target)).count() as u32
            };
            let all = (0..64).map(|cell| [cell / 8, cell % 8]).map(|pair| (pair, shared(pair)));
            let expected = Vec::from_iter(all.filter(|&(_, shared)| shared >= super::super::MIN_SHARED));
            prop_assert_eq!(cooccurrence.candidates().unwrap(), expected);
        }

        #[test]
        fn the_partners_kept_are_the_first_of_a_full_sort(
            counts in prop::collection::vec((1..5_u32, 4..9_u32), 1..200),
        ) {
            let (shared, frequencies): (Vec<u32>, Vec<u32>) = counts.into_iter().unzip();
            let mut expected = Vec::from_iter((0..).zip(shared));
            let mut tally = Tally::new(expected.len());
            expected.iter().rev().for_each(|&(word, shared)| tally.add(&[word], shared));
            let dice = |&(word, shared): &(u32, u32)| super::super::dice(shared, [4, frequencies[word as usize]]);
            expected.retain(|&(_, shared)| shared >= super::super::MIN_SHARED);
            expected.sort_by(|a, b| dice(b).total_cmp(&dice(a)));
            expected.truncate(FEWEST_PARTNERS + 4);
            expected.sort_unstable();
            let mut kept = tally.take_best(4, &frequencies);
            kept.sort_unstable();
            prop_assert_eq!(kept, expected);
        }
    }
}
