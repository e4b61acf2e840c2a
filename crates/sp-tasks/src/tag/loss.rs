//! The count of wrong labels.

use std::borrow::Borrow;

use sp_core::{Mark, PartLoss};
use sp_oracles::chain::Chain;

/// In place of the label of a token whose label is not known.
pub(super) const MISSING: u32 = u32::MAX;

/// What the annotation says of a sentence, which need not be an output of the chain.
#[derive(Debug, Clone)]
pub(super) struct Gold {
    /// The nearest output that the chain has.
    nearest: Vec<u32>,
    /// Set where it differs from `nearest`.
    truth: Option<Vec<u32>>,
    /// Of the tokens' labels, where some are [`MISSING`].
    marks: Option<Vec<Mark>>,
    weight: f64,
}

impl Gold {
    /// The model lacks the labels from `known` on, so every answer is wrong where they stand.
    pub(super) fn new(labels: Vec<u32>, known: usize) -> Self {
        let nearest = Vec::from_iter(labels.iter().map(|&label| label.min(known as u32 - 1)));
        let given = labels.iter().map(|&label| Some(label as usize).filter(|&label| label < known));
        let marks = labels.contains(&MISSING).then(|| Mark::of_labels(given, known));
        Self { truth: (labels != nearest).then_some(labels), nearest, marks, weight: 1.0 }
    }

    pub(super) fn weighted(self, weight: f64) -> Self {
        Self { weight, ..self }
    }

    pub(super) fn truth(&self) -> &Vec<u32> {
        self.truth.as_ref().unwrap_or(&self.nearest)
    }
}

impl Borrow<Vec<u32>> for Gold {
    fn borrow(&self) -> &Vec<u32> {
        &self.nearest
    }
}

pub(super) struct Hamming;

impl PartLoss<Chain> for Hamming {
    type Gold = Gold;

    fn importance(&self, gold: &Gold) -> f64 {
        gold.weight
    }

    // The loss is the count of known labels, less one for each right label.
    fn add_costs(&self, chain: &Chain, gold: &Gold, scores: &mut [f64]) {
        for (scores, &label) in scores.chunks_exact_mut(chain.labels()).zip(gold.truth()) {
            if let Some(score) = scores.get_mut(label as usize) {
                *score -= 1.0;
            }
        }
    }

    fn loss(&self, _: &Chain, gold: &Gold, y: &Vec<u32>) -> f64 {
        let known = gold.truth().iter().zip(y).filter(|(right, _)| **right != MISSING);
        known.filter(|(right, label)| right != label).count() as f64
    }

    fn agreement<'a>(&self, gold: &'a Gold) -> Option<&'a [Mark]> {
        gold.marks.as_deref()
    }

    fn has_unknowns(&self, gold: &Gold) -> bool {
        gold.marks.is_some()
    }
}

#[cfg(test)]
mod tests {
    use sp_core::Structure;

    use super::*;

    #[test]
    fn costs_are_the_loss_less_a_constant_even_with_foreign_and_missing_labels() {
        let (chain, gold) = (Chain::new(4, 2).unwrap(), Gold::new(vec![1, 5, 0, MISSING], 2));
        let mut costs = vec![0.0; chain.num_parts()];
        Hamming.add_costs(&chain, &gold, &mut costs);
        for bits in 0..16 {
            let y = vec![bits & 1, bits >> 1 & 1, bits >> 2 & 1, bits >> 3];
            assert_eq!(Hamming.loss(&chain, &gold, &y), 3.0 + chain.score(&costs, &y));
        }
        assert_eq!(Hamming.loss(&chain, &gold, gold.borrow()), 1.0);
    }
}
