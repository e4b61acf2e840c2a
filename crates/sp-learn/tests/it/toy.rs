//! A model whose outputs are listed one by one, each with its features and loss.

use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sp_learn::sp_core::{MaxMargin, Model, Quality, Result, Sink, Weights};

pub const DIM: usize = 3;

pub fn config() -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(7);
    ProptestConfig { cases: 48, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

#[derive(Debug, Clone)]
pub struct Candidate {
    pub features: [f64; DIM],
    /// The loss of choosing it when it is not the gold.
    pub price: f64,
}

pub type Examples = Vec<(Vec<Candidate>, usize)>;

pub fn examples() -> impl Strategy<Value = Examples> {
    let candidate = (prop::array::uniform3(-2.0..2.0), 0.5..3.0)
        .prop_map(|(features, price)| Candidate { features, price });
    let example = (prop::collection::vec(candidate, 1..40), any::<prop::sample::Index>())
        .prop_map(|(candidates, gold)| (gold.index(candidates.len()), candidates))
        .prop_map(|(gold, candidates)| (candidates, gold));
    prop::collection::vec(example, 1..8)
}

pub struct Listed {
    pub nonnegative: Range<usize>,
    pub quality: Quality,
}

pub const FREE: Listed = Listed { nonnegative: 0..0, quality: Quality::Exact };
pub const SIGNED: Listed = Listed { nonnegative: 1..DIM, quality: Quality::Exact };

pub fn score(weights: &[f64], candidate: &Candidate) -> f64 {
    weights.iter().zip(candidate.features).map(|(weight, feature)| weight * feature).sum()
}

pub fn argmax(count: usize, value: impl Fn(usize) -> f64) -> usize {
    (0..count).max_by(|&a, &b| value(a).total_cmp(&value(b))).unwrap()
}

impl Model for Listed {
    type Input = Vec<Candidate>;
    type Output = usize;
    type Gold = usize;
    type Workspace = ();

    fn dim(&self) -> usize {
        DIM
    }

    fn nonnegative(&self) -> Range<usize> {
        self.nonnegative.clone()
    }

    fn joint_feature(&self, x: &Self::Input, y: &usize, out: &mut impl Sink) {
        out.add_row(0, 1.0, &x[*y].features);
    }

    fn loss(&self, x: &Self::Input, gold: &usize, y: &usize) -> f64 {
        if y == gold { 0.0 } else { x[*y].price }
    }

    fn predict(&self, w: Weights, x: &Self::Input, _: &mut (), y: &mut usize) -> Result<Quality> {
        assert!(self.nonnegative().all(|feature| w.get(feature) >= 0.0));
        *y = argmax(x.len(), |y| w.scale() * score(w.unscaled(), &x[y]));
        Ok(self.quality)
    }
}

impl MaxMargin for Listed {
    fn most_violated(
        &self,
        w: Weights,
        x: &Self::Input,
        gold: &usize,
        _: &mut (),
        y: &mut usize,
    ) -> Result<Quality> {
        assert!(self.nonnegative().all(|feature| w.get(feature) >= 0.0));
        *y = argmax(x.len(), |y| w.scale() * score(w.unscaled(), &x[y]) + self.loss(x, gold, &y));
        Ok(self.quality)
    }
}
