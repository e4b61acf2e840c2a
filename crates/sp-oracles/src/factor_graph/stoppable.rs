//! An [`Inference`]'s questions, each sent to the junction tree or to its approximation.

use sp_core::{Progress, Quality, Result, check_memory};

use super::tree::{Buffers, Tree};
use super::{Conditioner, Inference, InferenceWorkspace, approximate};
use crate::scores::{check, check_room};

/// Made by [`Inference::stoppable`], whose methods of the same names these are.
#[derive(Clone, Copy)]
pub struct Stoppable<'a> {
    pub(super) inference: &'a Inference,
    pub(super) progress: &'a dyn Progress,
}

impl<'a> Stoppable<'a> {
    /// Whether the junction tree fits. A search for it that is stopped leaves a larger one for good.
    pub fn is_exact(self) -> Result<bool> {
        let fits = self.inference.tree(self.progress).is_some();
        self.progress.proceed().map(|()| fits)
    }

    /// For many rows of evidence under the same scores.
    pub fn conditioner(self, scores: &'a [f64]) -> Result<Conditioner<'a>> {
        check(scores, self.inference.graph().num_parts())?;
        Ok(Conditioner::new(self, scores))
    }

    /// `log Z` alone.
    pub fn log_z(
        self,
        scores: &[f64],
        workspace: &mut InferenceWorkspace,
    ) -> Result<(f64, Quality)> {
        let Some(tree) = self.checked_tree(scores)? else {
            return self.marginals(scores, workspace, &mut vec![0.0; scores.len()]);
        };
        let log_z = tree.sum(self.inference.graph(), scores, &mut workspace.0, self.progress)?;
        Ok((log_z, Quality::Exact))
    }

    /// The probabilities of each variable's states; `None` if the junction tree does not fit.
    pub fn variable_marginals(
        self,
        scores: &[f64],
        workspace: &mut InferenceWorkspace,
    ) -> Result<Option<Vec<Vec<f64>>>> {
        let Some(tree) = self.checked_tree(scores)? else { return Ok(None) };
        tree.sum(self.inference.graph(), scores, &mut workspace.0, self.progress)?;
        tree.variable_marginals(self.inference.graph(), &mut workspace.0, self.progress).map(Some)
    }

    /// Writes the probability of each part, and returns `log Z`. Where the junction tree does not
    /// fit they are loopy estimates, which are usually closer than those of [`Inference`]'s own.
    pub fn marginals(
        self,
        scores: &[f64],
        workspace: &mut InferenceWorkspace,
        expected: &mut [f64],
    ) -> Result<(f64, Quality)> {
        let (graph, progress) = (self.inference.graph(), self.progress);
        check_room(expected.len(), graph.num_parts())?;
        let Some(tree) = self.checked_tree(scores)? else {
            let log_z = approximate::marginals(graph, &|_| 1.0, scores, expected, progress)?;
            return Ok((log_z, Quality::Heuristic));
        };
        let log_z = tree.sum(graph, scores, &mut workspace.0, progress)?;
        tree.marginals(graph, &mut workspace.0, expected, progress)?;
        Ok((log_z, Quality::Exact))
    }

    /// Writes the best assignment.
    pub fn maximize(
        self,
        scores: &[f64],
        workspace: &mut InferenceWorkspace,
        y: &mut Vec<u32>,
    ) -> Result<Quality> {
        let (graph, progress) = (self.inference.graph(), self.progress);
        let Some(tree) = self.checked_tree(scores)? else {
            return approximate::maximize(graph, scores, y, progress);
        };
        tree.maximize(graph, scores, &mut workspace.0, y, progress).map(|()| Quality::Exact)
    }

    /// Draws assignments, which are independent only if the junction tree fits.
    pub fn sample(
        self,
        scores: &[f64],
        count: usize,
        uniform: &mut dyn FnMut() -> f64,
    ) -> Result<Vec<Vec<u32>>> {
        let (graph, progress) = (self.inference.graph(), self.progress);
        check_memory(count, size_of::<Vec<u32>>() + size_of_val(graph.states()))?;
        let Some(tree) = self.checked_tree(scores)? else {
            return approximate::sample(graph, scores, count, uniform, progress);
        };
        let mut buffers = Buffers::default();
        tree.sum(graph, scores, &mut buffers, progress)?;
        (0..count).map(|_| progress.proceed().map(|()| tree.draw(&buffers, uniform))).collect()
    }

    fn checked_tree(self, scores: &[f64]) -> Result<Option<&'a Tree>> {
        check(scores, self.inference.graph().num_parts())?;
        Ok(self.inference.tree(self.progress))
    }
}
