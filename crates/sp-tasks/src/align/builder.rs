//! From a corpus and gold links to an aligner.

use std::sync::Arc;
use std::time::Instant;

use sp_core::PartFeatures;
use sp_encoders::TextEncoder;
use sp_features::translation::Statistics;
use sp_io::{Error, Result};

use super::corpus::Text;
use super::features::{Extractor, Glossary};
use super::model::Parts;
use super::sample::Trust;
use super::select::{FERTILITIES, Given, Labelled};
use super::{Aligner, Dictionary, FeatureGroup, GoldLinks, Pair, PairSource, Pairs};
use crate::frozen::Frozen;
use crate::training::{Record, Shard, Training};

/// Far above any language's need; each further link has weights of its own.
pub(super) const FERTILITY_LIMIT: usize = 64;
/// Without gold links, the posterior that a link needs.
const LEAST_POSTERIOR: f64 = 0.35;
/// The same, where an encoder has a say in it.
const LEAST_JOINT_POSTERIOR: f64 = 0.4;

/// The settings of an [`Aligner`]. What is left unset is chosen by cross-validation.
#[derive(Clone)]
#[must_use]
pub struct AlignerBuilder<'a> {
    corpora: Vec<PairSource>,
    dictionary: Dictionary,
    groups: Vec<FeatureGroup>,
    max_fertility: Option<usize>,
    missed_price: Option<f64>,
    dev: Option<&'a Pairs>,
    encoder: Option<Arc<dyn TextEncoder>>,
    trust: Trust,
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
            dev: None,
            encoder: None,
            trust: Trust::default(),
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

    /// Adds features from a pretrained encoder. It reads the labelled pairs and those that are
    /// aligned later, never the corpus.
    pub fn encoder(self, encoder: Arc<dyn TextEncoder>) -> Self {
        Self { encoder: Some(encoder), ..self }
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

    /// Pairs with gold links on which to choose settings, in place of folds of the training pairs.
    pub fn dev(self, dev: &'a Pairs) -> Self {
        Self { dev: Some(dev), ..self }
    }

    /// Takes the languages of all text, and the sides of the links, in the order given, though
    /// they seem swapped. The new aligner does so too.
    pub fn keep_order(self, keeps_order: bool) -> Self {
        Self { trust: Trust { keeps_order, ..self.trust }, ..self }
    }

    /// Takes all text as split into words, though it does not seem so. The new aligner does so too.
    pub fn pre_split(self, is_split: bool) -> Self {
        Self { trust: Trust { is_split, ..self.trust }, ..self }
    }

    /// Trains. Where `pairs` has no links, the corpus and any encoder decide, and `pairs` may be empty.
    ///
    /// Of several learners, the structured SVM and the perceptron are tried, and the better is kept.
    pub fn fit<'t>(&self, pairs: &Pairs, training: impl Into<Training<'t>>) -> Result<Aligner> {
        let (start, training) = (Instant::now(), training.into());
        self.check(pairs)?;
        self.dictionary.check()?;
        training.check()?;
        let extractor = self.extractor(pairs, &training)?;
        let mut aligner = match pairs.links() {
            Some(_) => self.learn(extractor, pairs, &training)?,
            None => self.trust_the_corpus(extractor),
        };
        aligner.record.set_seconds(start.elapsed().as_secs_f64());
        Ok(aligner)
    }

    /// Finds wrong settings before the corpus pass, which may take long.
    fn check(&self, pairs: &Pairs) -> Result<()> {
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
            Err(Error::new("the gold links of these pairs have no sure link to train on").in_file(pairs.name()).with_help(
                "write sure links as `0-1`, or leave the links out to learn from the text alone",
            ))
        } else if let Some(dev) = self.dev.filter(|dev| dev.links().is_none_or(no_sure_link)) {
            Err(Error::new("these development pairs have no sure gold link").in_file(dev.name()))
        } else if pairs.links().is_none() && !self.groups.contains(&FeatureGroup::Hmm) {
            Err(Error::new("without gold links, the features must include the HMM's"))
        } else {
            Ok(())
        }
    }

    fn extractor(&self, pairs: &Pairs, training: &Training) -> Result<Extractor> {
        let (mut text, progress) = (Text::new(self.trust), training.reporter());
        for labelled in [pairs].into_iter().chain(self.dev) {
            text.add_all(labelled, progress)?;
        }
        for corpus in &self.corpora {
            text.read(corpus, progress)?;
        }
        text.add_dictionary(&self.dictionary, progress)?;
        let statistics = Statistics::learn(&text.corpus, training.team(), progress)?;
        let encoder = self.encoder.clone().map(Frozen::new);
        Ok(Extractor::new(statistics, Glossary::new(&self.dictionary), &self.groups, encoder))
    }

    fn learn<'p>(
        &'p self,
        extractor: Extractor,
        pairs: &'p Pairs,
        training: &Training,
    ) -> Result<Aligner> {
        // Swapped links mostly point past their sentences. Where none does, the corpus must tell.
        for labelled in [pairs].into_iter().chain(self.dev) {
            if !self.trust.keeps_order
                && self.groups.contains(&FeatureGroup::Hmm)
                && labelled.links_fit_swapped()
            {
                let statistics = extractor.statistics.clone();
                let plain = Extractor::new(statistics, Glossary::default(), &self.groups, None);
                let guide = self.trust_the_corpus(plain).pre_split(true);
                guide.score(labelled, training.reporter())?;
            }
        }
        let with_features = |pairs: &'p Pairs, shard: Shard| -> Result<Vec<_>> {
            // An empty pair teaches nothing, but would shift the folds and the weight of lambda.
            let all = pairs.pairs().iter().zip(pairs.links().unwrap_or_default());
            let (own, links): (Vec<_>, Vec<_>) =
                shard.pick(all.filter(|(pair, _)| !pair.has_empty_side())).unzip();
            training.reporter().stage("computing features", Some(own.len() as u64));
            let features = extractor.map(&own, training.reporter(), Ok)?;
            Ok(features.into_iter().zip(links).collect())
        };
        let train = with_features(pairs, training.shard())?;
        let dev = self.dev.map(|dev| with_features(dev, Shard::WHOLE)).transpose()?;
        let labelled = Labelled { train: &train, dev: dev.as_deref(), link_dim: extractor.dim() };
        let given = Given { max_fertility: self.max_fertility, missed_price: self.missed_price };
        let (settings, trained) = labelled.fit(&given, training)?;
        Ok(Aligner {
            extractor,
            max_fertility: settings.max_fertility,
            weights: trained.weights,
            missed_price: Some(settings.missed_price),
            record: trained.record,
            trust: self.trust,
        })
    }

    /// Keeps the links that the two directions of the HMM, with any encoder, find likely enough.
    fn trust_the_corpus(&self, extractor: Extractor) -> Aligner {
        let max_fertility = self.max_fertility.unwrap_or(FERTILITIES[0]);
        let (posterior, least, source) = match extractor.encoder {
            Some(_) => {
                ("encoder with hmm", LEAST_JOINT_POSTERIOR, "none: the corpus and the encoder")
            }
            None => ("hmm", LEAST_POSTERIOR, "none: the corpus alone"),
        };
        let weight = |name: &String| match name.as_str() {
            name if name == posterior => 1.0,
            "bias" => -least,
            _ => 0.0,
        };
        let mut weights: Vec<f64> = extractor.names().iter().map(weight).collect();
        weights.resize(Parts::new(extractor.dim(), max_fertility).dim(), 0.0);
        let record = Record::counted(source, weights.len(), 0);
        Aligner { extractor, max_fertility, weights, missed_price: None, record, trust: self.trust }
    }
}
