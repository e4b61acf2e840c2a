//! The settings of training.

use sp_io::Result;

use super::features::Treatment;
use super::{Edges, Examples, Flow, Graph, Match, Predictor, Task};
use crate::Training;

/// The settings of training that are not the learner's.
#[derive(Debug)]
#[must_use]
pub struct PredictorBuilder<'a, T> {
    pub(super) dev: Option<&'a Examples<T>>,
    pub(super) settings: Settings,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Settings {
    scales: bool,
    adds_bias: bool,
    pub missed_price: f64,
    pub nearest_gold: bool,
    pub edges: Edges,
    pub literal_labels: bool,
    pub allows_new_features: bool,
}

impl Settings {
    pub(super) fn treatment(&self, keeps_signs: bool) -> Treatment {
        Treatment { scales: self.scales, adds_bias: self.adds_bias, keeps_signs }
    }
}

impl<T: Task> Predictor<T> {
    /// The default settings.
    pub fn builder<'a>() -> PredictorBuilder<'a, T> {
        let settings = Settings {
            scales: true,
            adds_bias: true,
            missed_price: 1.0,
            nearest_gold: false,
            edges: Edges::default(),
            literal_labels: false,
            allows_new_features: false,
        };
        PredictorBuilder { dev: None, settings }
    }
}

impl PredictorBuilder<'_, Match> {
    /// What a missed link costs, where a wrong one costs 1. More favours recall.
    pub fn missed_price(mut self, price: f64) -> Self {
        self.settings.missed_price = price;
        self
    }

    /// Whether to accept golds with links that are no edges, or with two links for one item. The
    /// features then come from the nearest matching, and the loss from the whole gold.
    pub fn nearest_gold(mut self, accept: bool) -> Self {
        self.settings.nearest_gold = accept;
        self
    }
}

impl PredictorBuilder<'_, Flow> {
    /// What a missed unit costs, where a wrong one costs 1. More favours recall.
    pub fn missed_price(mut self, price: f64) -> Self {
        self.settings.missed_price = price;
        self
    }
}

impl PredictorBuilder<'_, Graph> {
    /// What the edge features say about the labels. The default is [`Edges::Directed`].
    pub fn edges(mut self, edges: Edges) -> Self {
        self.settings.edges = edges;
        self
    }

    /// Whether every label is a class, even `?` and those that differ only in letter case. By
    /// default they are refused as slips.
    pub fn literal_labels(mut self, literal: bool) -> Self {
        self.settings.literal_labels = literal;
        self
    }
}

impl<'a, T: Task> PredictorBuilder<'a, T> {
    /// Chooses λ and stops early on these problems, and not on folds of the training ones.
    pub fn dev(self, dev: &'a Examples<T>) -> Self {
        Self { dev: Some(dev), ..self }
    }

    /// Whether features are centred and scaled, as they are by default.
    pub fn scale(mut self, scale: bool) -> Self {
        self.settings.scales = scale;
        self
    }

    /// Whether vectors that have no constant feature get one, as they do by default.
    pub fn bias(mut self, bias: bool) -> Self {
        self.settings.adds_bias = bias;
        self
    }

    /// See [`Predictor::allow_new_features`]. It holds for the held-out problems too.
    pub fn allow_new_features(mut self, allow: bool) -> Self {
        self.settings.allows_new_features = allow;
        self
    }

    /// Trains with a learner. [`Training::new`] chooses the structured SVM or, where some labels
    /// or links are not known, the CRF.
    pub fn fit<'t>(
        &self,
        examples: &Examples<T>,
        training: impl Into<Training<'t>>,
    ) -> Result<Predictor<T>> {
        T::train(self, examples, training.into())
    }
}
