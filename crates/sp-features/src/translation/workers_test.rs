//! Training by several workers, here threads, beside that of one.

use std::sync::{Barrier, Mutex};

use sp_core::Silent;
use sp_learn::{Alone, Workers};

use super::{Corpus, Statistics};

const WORKERS: usize = 3;

struct Worker<'a> {
    rank: usize,
    terms: &'a [Mutex<Vec<f64>>; WORKERS],
    barrier: &'a Barrier,
}

impl Workers for Worker<'_> {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        WORKERS
    }

    fn sum(&self, values: &mut [f64]) -> sp_core::Result<()> {
        *self.terms[self.rank].lock().unwrap() = values.to_vec();
        self.barrier.wait();
        values.fill(0.0);
        for term in self.terms {
            values.iter_mut().zip(&*term.lock().unwrap()).for_each(|(sum, term)| *sum += term);
        }
        self.barrier.wait();
        Ok(())
    }
}

fn learn(workers: &dyn Workers) -> Statistics {
    let mut corpus = Corpus::default();
    for pair in 0..400 {
        let words = [pair % 7, 7 + pair % 11, 18 + pair % 13];
        corpus
            .push(words.map(|word| format!("{word}s")), words.map(|word| format!("t{word}")))
            .unwrap();
    }
    Statistics::learn(&corpus, workers, &Silent).unwrap()
}

#[test]
fn every_worker_ends_with_the_tables_and_counts_of_one_alone() {
    let (terms, barrier) = (&Default::default(), &Barrier::new(WORKERS));
    let shared = std::thread::scope(|scope| {
        let start = |rank| scope.spawn(move || learn(&Worker { rank, terms, barrier }));
        std::array::from_fn::<_, WORKERS, _>(start).map(|thread| thread.join().unwrap())
    });
    let alone = learn(&Alone);
    assert!(alone.hmm.counts[0].pairs.iter().sum::<f32>() > 1000.0);
    for statistics in shared {
        for (found, expected) in statistics.tables.iter().zip(&alone.tables) {
            assert_eq!((&found.pairs, &found.shared), (&expected.pairs, &expected.shared));
        }
        for (found, expected) in statistics.hmm.counts.iter().zip(&alone.hmm.counts) {
            assert!(found.pairs.iter().zip(&expected.pairs).all(|(a, b)| (a - b).abs() < 1e-3));
        }
    }
}
