//! A model whose outputs are listed one by one, each with its features and loss.

use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sp_learn::sp_core::{LogLinear, MaxMargin, Model, Quality, Result, Sink, Weights};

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

/// Examples that the weights `[-1, 0.5, 2]` separate with a margin.
pub fn separable() -> impl Strategy<Value = Examples> {
    examples().prop_map(|mut examples| {
        for (x, gold) in &mut examples {
            *gold = argmax(x.len(), |y| score(&[-1.0, 0.5, 2.0], &x[y]));
            x[*gold].features[2] += 0.5;
        }
        examples
    })
}

/// One set of examples, which no weights fit well.
pub fn noisy() -> Examples {
    let candidate = |k: usize| {
        let features = [1.0, 2.3, 3.7].map(|rate| (rate * (k * k) as f64).sin());
        Candidate { features, price: 1.0 }
    };
    let example = |i: usize| {
        let x = Vec::from_iter((5 * i..5 * i + 5).map(candidate));
        let gold = argmax(5, |y| score(&[-1.0, 0.5, 2.0], &x[y]) + ((i + 7 * y) % 3) as f64);
        (x, gold)
    };
    (0..40).map(example).collect()
}

pub fn models() -> impl Strategy<Value = Listed> {
    any::<[bool; 2]>()
        .prop_map(|[signed, slow]| Listed { slow, ..if signed { SIGNED } else { FREE } })
}

#[derive(Debug)]
pub struct Listed {
    pub nonnegative: Range<usize>,
    pub quality: Quality,
    pub slow: bool,
    /// How many times an example counts, by its gold.
    pub importance: fn(usize) -> f64,
}

pub const FREE: Listed =
    Listed { nonnegative: 0..0, quality: Quality::Exact, slow: false, importance: |_| 1.0 };
pub const SIGNED: Listed = Listed { nonnegative: 1..DIM, ..FREE };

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
    /// The gradient of the last likelihood.
    type Workspace = [f64; DIM];

    fn dim(&self) -> usize {
        DIM
    }

    fn nonnegative(&self) -> Range<usize> {
        self.nonnegative.clone()
    }

    fn is_slow(&self, _: &Self::Input) -> bool {
        self.slow
    }

    fn importance(&self, gold: &usize) -> f64 {
        (self.importance)(*gold)
    }

    fn joint_feature(&self, x: &Self::Input, y: &usize, out: &mut impl Sink) {
        out.add_row(0, 1.0, &x[*y].features);
    }

    fn loss(&self, x: &Self::Input, gold: &usize, y: &usize) -> f64 {
        if y == gold { 0.0 } else { x[*y].price }
    }

    fn predict(
        &self,
        w: Weights,
        x: &Self::Input,
        _: &mut [f64; DIM],
        y: &mut usize,
    ) -> Result<Quality> {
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
        _: &mut [f64; DIM],
        y: &mut usize,
    ) -> Result<Quality> {
        assert!(self.nonnegative().all(|feature| w.get(feature) >= 0.0));
        *y = argmax(x.len(), |y| w.scale() * score(w.unscaled(), &x[y]) + self.loss(x, gold, &y));
        Ok(self.quality)
    }
}

impl LogLinear for Listed {
    fn negative_log_likelihood(
        &self,
        w: Weights,
        x: &Self::Input,
        gold: &usize,
        gradient: &mut [f64; DIM],
    ) -> Result<(f64, Quality)> {
        assert!(self.nonnegative().all(|feature| w.get(feature) >= 0.0));
        let scores = Vec::from_iter(x.iter().map(|y| w.scale() * score(w.unscaled(), y)));
        let top = scores[argmax(x.len(), |y| scores[y])];
        let log_z = top + scores.iter().map(|score| (score - top).exp()).sum::<f64>().ln();
        *gradient = x[*gold].features.map(|feature| -feature);
        for (y, score) in x.iter().zip(&scores) {
            gradient.add_row(0, (score - log_z).exp(), &y.features);
        }
        Ok((log_z - scores[*gold], self.quality))
    }

    fn likelihood_gradient(&self, _: &Self::Input, gradient: &[f64; DIM], out: &mut impl Sink) {
        out.add_row(0, 1.0, gradient);
    }
}
