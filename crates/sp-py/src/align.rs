//! Word alignment.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::PathBuf;

use pyo3::prelude::*;
use sp_io::Input;
use sp_tasks::align::{Aligner, AlignerBuilder, LinkSource, Pair, Pairs};
use sp_tasks::sp_encoders::open_text;

use crate::error::Result;
use crate::job::Runner;
use crate::model::Model;
use crate::options::{Options, set};

type Words = (Vec<String>, Vec<String>);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    corpus_files: Vec<PathBuf>,
    corpus_text: Option<String>,
    dictionary: Vec<(String, String)>,
    encoder: Option<String>,
    max_fertility: Option<usize>,
    missed_price: Option<f64>,
}

/// How the pairs and their links are to be taken.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Reading {
    one_based: Option<bool>,
    swap_links: bool,
    allow_unlinked: bool,
    keep_order: bool,
    pre_split: bool,
}

impl Reading {
    /// `links` has a line in the Pharaoh format for each pair, so that it is checked as a file is.
    fn pairs(&self, words: Vec<Words>, links: Option<String>) -> sp_io::Result<Pairs> {
        let pair = |(source, target): Words| Pair::from_tokens(source, target);
        let pairs = Pairs::new(words.into_iter().map(pair))?;
        let Some(links) = links else { return Ok(pairs) };
        let source = LinkSource::from(Input::text("y", &links)).swapped(self.swap_links);
        let source = set(source, self.one_based, LinkSource::one_based);
        pairs.with_links(source.allow_unlinked(self.allow_unlinked))
    }

    fn aligner<'a>(&self, model: &'a Model) -> Result<Cow<'a, Aligner>> {
        let aligner = model.aligner()?;
        Ok(match self.keep_order || self.pre_split {
            true => {
                Cow::Owned(aligner.clone().keep_order(self.keep_order).pre_split(self.pre_split))
            }
            false => Cow::Borrowed(aligner),
        })
    }
}

#[pyfunction]
pub fn fit_align(
    py: Python,
    words: Vec<Words>,
    links: Option<String>,
    reading: Reading,
    settings: Settings,
    options: Options,
) -> Result<Model> {
    let pairs = reading.pairs(words, links)?;
    let mut builder = Aligner::builder().dictionary(settings.dictionary.into_iter().collect());
    builder = builder.keep_order(reading.keep_order).pre_split(reading.pre_split);
    builder = settings.corpus_files.into_iter().fold(builder, AlignerBuilder::corpus);
    builder = set(builder, settings.corpus_text, |builder, text| {
        builder.corpus(Input::text("corpus", &text))
    });
    builder = set(builder, settings.max_fertility, AlignerBuilder::max_fertility);
    builder = set(builder, settings.missed_price, AlignerBuilder::missed_price);
    options.fit(py, |training, progress| {
        let encoder = settings.encoder.map(|name| open_text(&name, progress)).transpose()?;
        let aligner = set(builder, encoder, AlignerBuilder::encoder).fit(&pairs, training)?;
        // The estimator's options decide anew at each call.
        Ok(aligner.keep_order(false).pre_split(false))
    })
}

#[pyfunction]
pub fn predict_align(
    py: Python,
    model: &Model,
    words: Vec<Words>,
    reading: Reading,
    runner: Runner,
) -> Result<Vec<Vec<(u32, u32)>>> {
    let (aligner, pairs) = (reading.aligner(model)?, reading.pairs(words, None)?);
    let all = runner.run(py, |progress| Ok(aligner.align_pairs_with(pairs.pairs(), progress)?))?;
    Ok(all
        .iter()
        .map(|links| links.iter().map(|one| (one.link.source, one.link.target)).collect())
        .collect())
}

#[pyfunction]
pub fn score_align(
    py: Python,
    model: &Model,
    words: Vec<Words>,
    links: String,
    reading: Reading,
    runner: Runner,
) -> Result<HashMap<&'static str, f64>> {
    let (aligner, pairs) = (reading.aligner(model)?, reading.pairs(words, Some(links))?);
    let scores = runner.run(py, |progress| Ok(aligner.score(&pairs, progress)?))?;
    Ok([
        ("aer", scores.aer()),
        ("precision", scores.precision()),
        ("recall", scores.recall()),
        ("f1", scores.f1()),
    ]
    .into())
}
