//! The one bridge from parts to models.

use std::ops::Range;

use crate::{MaxMargin, Model, PartFeatures, PartLoss, Quality, Result, Sink, Structure, Weights};

/// The model made of an oracle, its parts' features and a loss over parts.
#[derive(Debug, Clone)]
pub struct Factored<F, L> {
    /// Scores the parts, and names the structure.
    pub features: F,
    /// Prices the parts.
    pub loss: L,
}

/// The buffers of a [`Factored`] model whose oracle has the workspace `W`.
#[derive(Debug, Default)]
pub struct FactoredWorkspace<W> {
    oracle: W,
    scores: Vec<f64>,
    /// All zero between calls.
    amounts: Vec<f64>,
}

impl<F: PartFeatures, L> Factored<F, L> {
    fn score_parts(&self, weights: Weights, x: &F::Input, scores: &mut Vec<f64>) {
        scores.resize(self.features.structure(x).num_parts(), 0.0);
        self.features.scores(weights, x, scores);
    }
}

impl<F: PartFeatures, L: PartLoss<F::Structure>> Model for Factored<F, L> {
    type Input = F::Input;
    type Output = <F::Structure as Structure>::Output;
    type Gold = L::Gold;
    type Workspace = FactoredWorkspace<<F::Structure as Structure>::Workspace>;

    fn dim(&self) -> usize {
        self.features.dim()
    }

    fn nonnegative(&self) -> Range<usize> {
        self.features.nonnegative()
    }

    fn joint_feature(&self, x: &Self::Input, y: &Self::Output, out: &mut impl Sink) {
        self.features
            .structure(x)
            .parts(y, |part, amount| self.features.features(x, part, &mut out.scaled(amount)));
    }

    fn feature_difference(
        &self,
        x: &Self::Input,
        a: &Self::Output,
        b: &Self::Output,
        workspace: &mut Self::Workspace,
        out: &mut impl Sink,
    ) {
        let structure = self.features.structure(x);
        let amounts = &mut workspace.amounts;
        amounts.resize(amounts.len().max(structure.num_parts()), 0.0);
        structure.parts(a, |part, amount| amounts[part] += amount);
        structure.parts(b, |part, amount| amounts[part] -= amount);
        for y in [a, b] {
            structure.parts(y, |part, _| {
                let amount = std::mem::take(&mut amounts[part]);
                if amount != 0.0 {
                    self.features.features(x, part, &mut out.scaled(amount));
                }
            });
        }
    }

    fn loss(&self, x: &Self::Input, gold: &Self::Gold, y: &Self::Output) -> f64 {
        self.loss.loss(self.features.structure(x), gold, y)
    }

    fn predict(
        &self,
        weights: Weights,
        x: &Self::Input,
        workspace: &mut Self::Workspace,
        y: &mut Self::Output,
    ) -> Result<Quality> {
        self.score_parts(weights, x, &mut workspace.scores);
        self.features.structure(x).maximize(&workspace.scores, &mut workspace.oracle, y)
    }
}

impl<F: PartFeatures, L: PartLoss<F::Structure>> MaxMargin for Factored<F, L> {
    fn most_violated(
        &self,
        weights: Weights,
        x: &Self::Input,
        gold: &Self::Gold,
        workspace: &mut Self::Workspace,
        y: &mut Self::Output,
    ) -> Result<Quality> {
        let structure = self.features.structure(x);
        self.score_parts(weights, x, &mut workspace.scores);
        self.loss.add_costs(structure, gold, &mut workspace.scores);
        structure.maximize(&workspace.scores, &mut workspace.oracle, y)
    }
}
