//! A trained segmenter.

use std::sync::Arc;

use sp_encoders::{Identity, ImageEncoder};
use sp_learn::Summary;

use super::features::Extractor;
use super::field::{Coupling, Decoding};
use super::format::Coding;
use super::model::Terms;
use super::{Mask, Picture};
use crate::Result;
use crate::frozen::Frozen;
use crate::training::Record;

/// Gives each pixel of a picture a class. It holds all that it needs but for an encoder, and
/// threads can share it.
#[derive(Debug, Clone)]
pub struct Segmenter {
    pub(super) extractor: Extractor,
    pub(super) terms: Terms,
    pub(super) weights: Vec<f64>,
    /// Turns unary scores into log-probabilities.
    pub(super) sharpness: f64,
    pub(super) decoding: Decoding,
    pub(super) coding: Coding,
    pub(super) record: Record,
}

impl Segmenter {
    /// The best mask, at the picture's size. [`score`](Self::score) offers more.
    pub fn segment(&self, picture: &Picture) -> Result<Mask> {
        self.score(picture)?.mask()
    }

    /// The classes' names, in the order of their labels.
    pub fn classes(&self) -> &[String] {
        &self.coding.names
    }

    /// The encoder that it was trained with. A loaded segmenter opens it for its first picture.
    pub fn encoder(&self) -> Option<&Identity> {
        self.extractor.probe.as_ref().map(|probe| &probe.encoder.identity)
    }

    /// Uses this copy of its encoder, and refuses any other encoder.
    pub fn with_encoder(mut self, encoder: Arc<dyn ImageEncoder>) -> Result<Self> {
        let frozen = self.extractor.probe.as_mut().map(|probe| &mut probe.encoder);
        Frozen::supply(frozen, encoder).map(|()| self)
    }

    /// The field's weights, with names for people to read. The network's are not among them.
    pub fn named_weights(&self) -> Vec<(String, f64)> {
        self.terms.names(self.classes()).into_iter().zip(self.weights.iter().copied()).collect()
    }

    /// How the field's training went. `seconds` covers the features too, and is not kept in a
    /// model file.
    pub fn summary(&self) -> &Summary {
        self.record.summary()
    }

    /// The segmenter's settings, as names and values for people to read.
    pub fn describe(&self) -> Vec<(String, String)> {
        let geometry = self.extractor.geometry;
        let variables = match geometry.superpixel {
            1 => "pixels".into(),
            side => format!("superpixels of about {side}×{side}"),
        };
        let by_marginals = self.decoding == Decoding::Marginals;
        let coupling = match (self.terms.coupling, self.terms.classes) {
            (Coupling::Potts, _) if by_marginals => "potts, by belief propagation",
            (Coupling::PerLabel, _) if by_marginals => "per-label, by belief propagation",
            (Coupling::Table, _) if by_marginals => "table, by belief propagation",
            (Coupling::Potts, 2) => "potts, by minimum cut",
            (Coupling::Potts, _) => "potts, by α-expansion",
            (Coupling::PerLabel, _) => "per-label, by α-expansion",
            (Coupling::Table, _) => "table, by TRW-S",
        };
        let features = match self.extractor.own_channels() {
            0 => "built-in".into(),
            count => format!("built-in and {count} of your own"),
        };
        let own = [
            ("classes", sp_io::visible(&self.classes().join(", "))),
            ("masks", self.coding.to_string()),
            ("working size", format!("up to {} pixels", geometry.size)),
            ("features", format!("{features}, in cells of {0}×{0}", geometry.cell)),
            ("variables", variables),
            ("coupling", coupling.into()),
        ];
        let own = own.map(|(name, value)| (name.to_owned(), value));
        let encoder = self.encoder().map(|encoder| ("encoder".to_owned(), encoder.to_string()));
        self.record.describe().into_iter().chain(own).chain(encoder).collect()
    }
}
