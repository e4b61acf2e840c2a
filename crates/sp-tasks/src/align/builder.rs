//! From a corpus and gold links to an aligner.

use std::time::Instant;

use rayon::prelude::*;
use sp_core::{PartFeatures, Progress, Silent};
use sp_io::{Error, Result};
use sp_learn::{Learner, Summary};

use super::aligner::Training;
use super::corpus::{MIN_SHARED, Statistics, Text};
use super::features::{Extractor, Glossary};
use super::model::Parts;
use super::select::{Choices, FERTILITIES, Labelled};
use super::{Aligner, Dictionary, FeatureGroup, GoldLinks, Pair, PairSource, Pairs};

/// Far above any language's need; each further link has weights of its own.
pub(super) const FERTILITY_LIMIT: usize = 64;
/// Without gold links, the posterior that a link needs.
const LEAST_POSTERIOR: f64 = 0.35;

/// The settings of an [`Aligner`]. What is left unset is chosen by cross-validation.
#[derive(Clone)]
#[must_use]
pub struct AlignerBuilder<'a> {
    corpora: Vec<PairSource>,
    dictionary: Dictionary,
    groups: Vec<FeatureGroup>,
    max_fertility: Option<usize>,
    missed_price: Option<f64>,
    progress: &'a dyn Progress,
}

impl Aligner {
    /// Starts on the settings of a new aligner.
    pub fn builder<'a>() -> AlignerBuilder<'a> {
        AlignerBuilder {
            corpora: Vec::new(),
            dictionary: Dictionary::default(),
            groups: FeatureGroup::ALL.to_vec(),
            max_fertility: None,
            missed_price: None,
            progress: &Silent,
        }
    }
}

impl<'a> AlignerBuilder<'a> {
    /// Adds unlabelled parallel text. It is read once, and never held in memory whole.
    ///
    /// The training pairs always count as text too. Add the text that you will align, if you have it.
    pub fn corpus(mut self, corpus: impl Into<PairSource>) -> Self {
        self.corpora.push(corpus.into());
        self
    }

    /// Known translations. They become features, and join the corpus.
    pub fn dictionary(self, dictionary: Dictionary) -> Self {
        Self { dictionary, ..self }
    }

    /// Uses only these groups of features.
    pub fn features(self, groups: &[FeatureGroup]) -> Self {
        Self { groups: groups.to_vec(), ..self }
    }

    /// The most links that one word may take, from 1 to 64.
    pub fn max_fertility(self, max_fertility: usize) -> Self {
        Self { max_fertility: Some(max_fertility), ..self }
    }

    /// The loss of a missed sure link, where a wrong link costs 1 and a possible one nothing.
    pub fn missed_price(self, missed_price: f64) -> Self {
        Self { missed_price: Some(missed_price), ..self }
    }

    /// Reports each stage to `progress`.
    pub fn progress(self, progress: &'a dyn Progress) -> Self {
        Self { progress, ..self }
    }

    /// Trains with `learner`. Where `pairs` has no links, the corpus alone decides, and `pairs` may
    /// be empty.
    pub fn fit(&self, pairs: &Pairs, learner: impl Into<Learner>) -> Result<Aligner> {
        self.fit_best(pairs, [learner.into()])
    }

    /// Trains with the best of `learners`. The other settings are chosen with the first.
    pub fn fit_best(
        &self,
        pairs: &Pairs,
        learners: impl IntoIterator<Item = Learner>,
    ) -> Result<Aligner> {
        let start = Instant::now();
        let learners: Vec<Learner> = learners.into_iter().collect();
        self.check(pairs, &learners)?;
        let extractor = self.extractor(pairs)?;
        let mut aligner = match pairs.links() {
            Some(gold) => self.learn(extractor, pairs.pairs(), gold, learners)?,
            None => self.trust_the_corpus(extractor),
        };
        aligner.summary.seconds = start.elapsed().as_secs_f64();
        Ok(aligner)
    }

    /// Finds wrong settings before the corpus pass, which may take long.
    fn check(&self, pairs: &Pairs, learners: &[Learner]) -> Result<()> {
        let no_sure_link = |gold: &[GoldLinks]| gold.iter().all(|links| links.sure().is_empty());
        if let Some(given) = self.max_fertility.filter(|n| !(1..=FERTILITY_LIMIT).contains(n)) {
            Err(Error::new(format!(
                "the maximum fertility must be from 1 to {FERTILITY_LIMIT}, not {given}"
            )))
        } else if let Some(given) = self.missed_price.filter(|p| !(p.is_finite() && *p > 0.0)) {
            Err(Error::new(format!(
                "the price of a missed link must be a positive number, not {given}"
            )))
        } else if pairs.pairs().iter().all(Pair::has_empty_side)
            && (pairs.links().is_some() || self.corpora.is_empty())
        {
            Err(Error::new("there is no sentence pair to train on")
                .in_file(pairs.name())
                .with_help("write one pair a line, as `source words ||| target words`"))
        } else if pairs.links().is_some_and(no_sure_link) {
            Err(Error::new("the gold links have no sure link to train on").with_help(
                "write sure links as `0-1`, or leave the links out to learn from the text alone",
            ))
        } else if pairs.links().is_some() && learners.is_empty() {
            Err(Error::new("there is no learner to train with"))
        } else if pairs.links().is_none() && !self.groups.contains(&FeatureGroup::Hmm) {
            Err(Error::new("without gold links, the features must include the HMM's"))
        } else {
            Ok(learners.iter().try_for_each(Learner::check)?)
        }
    }

    fn extractor(&self, pairs: &Pairs) -> Result<Extractor> {
        let mut text = Text::default();
        pairs.pairs().iter().try_for_each(|pair| text.add(pair))?;
        for corpus in &self.corpora {
            text.read(corpus, self.progress)?;
        }
        for (source, target, _) in self.dictionary.entries().filter(|entry| entry.2 > 0.0) {
            // Often enough to enter the translation table.
            (0..MIN_SHARED).try_for_each(|_| text.add(&Pair::new(source, target)))?;
        }
        let statistics = Statistics::learn(&text, self.progress)?;
        Ok(Extractor::new(statistics, Glossary::new(&self.dictionary), &self.groups))
    }

    fn learn(
        &self,
        extractor: Extractor,
        pairs: &[Pair],
        gold: &[GoldLinks],
        learners: Vec<Learner>,
    ) -> Result<Aligner> {
        let features: Vec<_> = pairs.par_iter().map(|pair| extractor.extract(pair)).collect();
        let labelled = Labelled { features: &features, gold, link_dim: extractor.dim() };
        let choices = Choices {
            learners,
            max_fertility: self.max_fertility,
            missed_price: self.missed_price,
        };
        let (settings, held_out_aer) = labelled.select(&choices, self.progress)?;
        let mut path = labelled.train(&settings, 0..pairs.len(), self.progress)?;
        // The path has one run, unless there were too few pairs to choose λ.
        let (learner, fit) = path.swap_remove(path.len() / 2);
        let training = Training {
            learner: learner.to_string(),
            lambda: learner.lambda(),
            seed: learner.seed(),
            missed_price: settings.missed_price,
            held_out_aer,
        };
        Ok(Aligner {
            extractor,
            max_fertility: settings.max_fertility,
            weights: fit.weights,
            training: Some(training),
            summary: fit.summary,
        })
    }

    /// Keeps the links that the two directions of the HMM find likely enough.
    fn trust_the_corpus(&self, extractor: Extractor) -> Aligner {
        let max_fertility = self.max_fertility.unwrap_or(FERTILITIES[0]);
        let weight = |name: &String| match name.as_str() {
            "hmm" => 1.0,
            "bias" => -LEAST_POSTERIOR,
            _ => 0.0,
        };
        let mut weights: Vec<f64> = extractor.names().iter().map(weight).collect();
        weights.resize(Parts::new(extractor.dim(), max_fertility).dim(), 0.0);
        let mut summary = Summary::default();
        (summary.weights, summary.exact, summary.converged) = (weights.len(), true, true);
        Aligner { extractor, max_fertility, weights, training: None, summary }
    }
}
