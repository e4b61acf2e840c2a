use std::path::PathBuf;

use clap::Args;
use sp_io::Input;
use sp_tasks::align::{self, Aligner, AlignerBuilder, Dictionary, PairSource, Pairs};
use sp_tasks::sp_encoders::open_text;

use super::eval::figures;
use super::{LinkOptions, PairFiles};
use crate::Failure;
use crate::html::Reviewed;
use crate::options::{TextOptions, count, moderate};
use crate::training::{TrainOptions, set};
use crate::verbs::Verb;

/// Train an aligner on sentence pairs, some of them with gold links
#[derive(Args)]
pub struct Train {
    #[command(flatten)]
    pairs: PairFiles,
    /// The pairs' gold links: Pharaoh (`3-4` sure, `3?4` possible) or NAACL 2003. Without them,
    /// the aligner learns from the text alone
    #[arg(long, value_name = "FILE")]
    links: Option<PathBuf>,
    #[command(flatten)]
    link_options: LinkOptions,
    /// Held-out pairs on which to choose settings, in place of cross-validation
    #[arg(long, value_name = "PAIRS", requires_all = ["links", "dev_links"])]
    dev: Option<PathBuf>,
    /// Their gold links
    #[arg(long, value_name = "FILE", requires = "dev")]
    dev_links: Option<PathBuf>,
    /// More pairs, without links; may be repeated. Include the text that you will align
    #[arg(long, value_name = "PAIRS")]
    corpus: Vec<PathBuf>,
    /// The same, with a file for each language
    #[arg(long, num_args = 2, value_names = ["SOURCE", "TARGET"])]
    corpus_files: Vec<PathBuf>,
    /// Known translations: a source word, a target word and an optional weight, with tabs between
    #[arg(long, value_name = "TSV")]
    dictionary: Option<PathBuf>,
    /// Add a pretrained encoder: a folder or a Hugging Face name, such as
    /// google-bert/bert-base-multilingual-cased
    #[arg(long, value_name = "NAME|DIR")]
    encoder: Option<String>,
    /// The most links that one word may have [default: by cross-validation]
    #[arg(long, value_name = "N", value_parser = count)]
    max_fertility: Option<usize>,
    /// What a missed link costs in training, where a wrong one costs 1 [default: by cross-validation]
    #[arg(long, value_name = "P", value_parser = moderate, allow_negative_numbers = true)]
    missed_price: Option<f64>,
    #[command(flatten)]
    text: TextOptions,
    #[command(flatten)]
    options: TrainOptions,
}

impl Verb for Train {
    fn run(self) -> Result<(), Failure> {
        let inputs = self.pairs.paths().chain(&self.links).chain(&self.dictionary);
        let inputs = inputs.chain(&self.dev).chain(&self.dev_links);
        let session = self.options.prepare(inputs.chain(&self.corpus).chain(&self.corpus_files))?;
        let encoding = self.text.encoding;

        let mut builder = Aligner::builder()
            .keep_order(self.link_options.keep_order)
            .pre_split(self.pairs.pre_split);
        let text = self.pairs.source(encoding);
        let pairs = match &self.links {
            Some(links) => {
                align::read_pairs(text)?.with_links(self.link_options.source(links, encoding))?
            }
            None => {
                // Text without links may be of any size, so it is streamed.
                builder = builder.corpus(text);
                Pairs::default()
            }
        };
        let two_files = self
            .corpus_files
            .as_chunks()
            .0
            .iter()
            .map(|[source, target]| PairSource::two_files(source, target));
        for corpus in self.corpus.iter().map(PairSource::from).chain(two_files) {
            builder = builder.corpus(corpus.encoding(encoding));
        }
        let dev = self.dev.as_ref().zip(self.dev_links.as_ref()).map(|(pairs, links)| {
            let pairs = align::read_pairs(PairSource::from(pairs).encoding(encoding))?;
            pairs.with_links(self.link_options.source(links, encoding))
        });
        let dev = dev.transpose()?;
        builder = set(builder, dev.as_ref(), AlignerBuilder::dev);
        if let Some(path) = &self.dictionary {
            builder = builder.dictionary(Dictionary::read(Input::from(path).encoding(encoding))?);
        }
        builder = set(builder, self.max_fertility, AlignerBuilder::max_fertility);
        builder = set(builder, self.missed_price, AlignerBuilder::missed_price);
        if let Some(name) = &self.encoder {
            builder = builder.encoder(open_text(name, session.progress())?);
        }
        let aligner = builder.fit(&pairs, session.training())?;
        let review = || {
            let (scores, review) = aligner.review(dev.as_ref().unwrap_or(&pairs))?;
            Ok(Reviewed::new(&figures(&scores), review).after_training(dev.is_some()))
        };
        let review = || self.links.is_some().then(review).transpose();
        Ok(session.finish(&aligner, review)?)
    }
}
