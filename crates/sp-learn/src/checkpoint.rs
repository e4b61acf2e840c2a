use std::collections::BTreeMap;

use sp_core::{Error, Result};

/// All that a learner needs to go on where it stopped. Store both fields as they are.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Checkpoint {
    /// The learner and solver that wrote it.
    pub solver: String,
    /// The solver's state.
    pub arrays: BTreeMap<String, Vec<f64>>,
}

impl Checkpoint {
    /// Puts a stored checkpoint together again.
    pub fn new(solver: impl Into<String>, arrays: BTreeMap<String, Vec<f64>>) -> Self {
        Self { solver: solver.into(), arrays }
    }

    pub(crate) fn put(&mut self, name: &str, values: impl Into<Vec<f64>>) {
        self.arrays.insert(name.to_owned(), values.into());
    }

    pub(crate) fn list(&self, name: &str) -> Result<&[f64]> {
        let finite = |values: &&Vec<f64>| values.iter().all(|value| value.is_finite());
        self.arrays.get(name).filter(finite).map(Vec::as_slice).ok_or_else(|| damaged(name))
    }

    pub(crate) fn read(&self, name: &str, into: &mut [f64]) -> Result<()> {
        let values = Some(self.list(name)?).filter(|values| values.len() == into.len());
        into.copy_from_slice(values.ok_or_else(|| damaged(name))?);
        Ok(())
    }

    pub(crate) fn numbers<const N: usize>(&self, name: &str) -> Result<[f64; N]> {
        self.list(name)?.try_into().map_err(|_| damaged(name))
    }
}

pub(crate) fn damaged(array: &str) -> Error {
    Error::Checkpoint(format!("its array `{array}` is missing or damaged"))
}
