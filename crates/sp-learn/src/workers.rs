//! Training by several processes, each of which holds some of the examples.

use sp_core::Result;

/// The processes that train one model together, such as the ranks of an MPI job.
///
/// All run the same solver on the same sums, so all end with the same weights. Each calls
/// [`sum`](Self::sum) equally often, one call at a time. A worker that fails stops calling it, and
/// it is for the implementation to make the others' calls fail then.
pub trait Workers: Sync {
    /// This worker's number, from 0.
    fn rank(&self) -> usize;

    /// How many workers there are.
    fn count(&self) -> usize;

    /// Waits for the others, and replaces each value by its sum over all workers. All must get the
    /// same bits.
    fn sum(&self, values: &mut [f64]) -> Result<()>;
}

impl dyn Workers + '_ {
    /// The sums of a few numbers.
    pub fn total<const N: usize>(&self, mut values: [f64; N]) -> Result<[f64; N]> {
        self.sum(&mut values).map(|()| values)
    }

    /// All workers' lists, one after another. Each fills its own stretch of a list of zeros.
    pub fn concatenate(&self, own: &[f64]) -> Result<Vec<f64>> {
        let mut lengths = vec![0.0; self.count()];
        lengths[self.rank()] = own.len() as f64;
        self.sum(&mut lengths)?;
        let before = |rank: usize| lengths[..rank].iter().sum::<f64>() as usize;
        let mut all = vec![0.0; before(self.count())];
        all[before(self.rank())..][..own.len()].copy_from_slice(own);
        self.sum(&mut all).map(|()| all)
    }
}

/// One worker, who has all the examples.
#[derive(Debug, Clone, Copy, Default)]
pub struct Alone;

impl Workers for Alone {
    fn rank(&self) -> usize {
        0
    }

    fn count(&self) -> usize {
        1
    }

    fn sum(&self, _: &mut [f64]) -> Result<()> {
        Ok(())
    }
}
