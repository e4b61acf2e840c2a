use std::path::PathBuf;

use clap::{Args, ValueEnum};
use sp_io::{Error, Output, Result};
use sp_tasks::align::draw::{Drawing, Svg, TEXT_LEGEND};
use sp_tasks::align::{self, Aligner, GoldLinks, Pair, ScoredLink};
use sp_tasks::sp_encoders::open_text;

use super::{LinkOptions, PairFiles};
use crate::Failure;
use crate::options::TextOptions;
use crate::progress::Bar;
use crate::training::set;
use crate::verbs::{PredictOptions, Verb};

/// A picture's height comes first in its file, so all its pairs are held in memory.
const MAX_SVG_PAIRS: usize = 10_000;

/// Print each pair's links, one line for each line read
#[derive(Args)]
#[command(
    mut_arg("one_based", |arg| arg.help("Count words from 1, in the output and in --gold")),
    mut_arg("swap_links", |arg| arg.requires("gold")),
    mut_arg("allow_unlinked", |arg| arg.requires("gold"))
)]
pub struct Predict {
    #[command(flatten)]
    pairs: PairFiles,
    /// A copy of the encoder that the model was trained with [default: where it was in training]
    #[arg(long, value_name = "NAME|DIR")]
    encoder: Option<String>,
    /// Write each link with its score, as `3-4:1.250`; higher is surer, and a CRF gives probabilities
    #[arg(long, conflicts_with = "draw")]
    scores: bool,
    /// Draw each alignment as a grid, in place of its line of links
    #[arg(long, value_name = "FORM")]
    draw: Option<Form>,
    /// Draw against these gold links, to show what is right, wrong and missed
    #[arg(long, value_name = "LINKS", requires = "draw")]
    gold: Option<PathBuf>,
    #[command(flatten)]
    link_options: LinkOptions,
    #[command(flatten)]
    text: TextOptions,
    #[command(flatten)]
    options: PredictOptions,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Form {
    /// For a terminal
    Text,
    /// One picture of all the pairs
    Svg,
}

impl Verb for Predict {
    fn run(self) -> Result<(), Failure> {
        let out = self.options.prepare(self.pairs.paths().chain(&self.gold))?;
        let mut aligner = Aligner::load(&self.options.model)?
            .keep_order(self.link_options.keep_order)
            .pre_split(self.pairs.pre_split);
        if let Some(name) = &self.encoder {
            aligner = aligner.with_encoder(open_text(name, &Bar::new())?)?;
        }
        let source = self.pairs.source(self.text.encoding);
        let mut printer = Printer { options: &self, out, drawings: Vec::new() };

        if let Some(gold) = &self.gold {
            let pairs = align::read_pairs(source)?
                .with_links(self.link_options.source(gold, self.text.encoding))?;
            let predicted = aligner.align_pairs_with(pairs.pairs(), &Bar::warnings_only())?;
            for ((pair, links), gold) in
                pairs.pairs().iter().zip(&predicted).zip(pairs.links().unwrap_or_default())
            {
                printer.print(pair, links, Some(gold))?;
            }
            return Ok(printer.finish()?);
        }

        let bar = self.options.progress(source.is_stream());
        aligner.align_stream(source, &bar, |pairs, predicted| {
            pairs
                .iter()
                .zip(predicted)
                .try_for_each(|(pair, links)| printer.print(pair, links, None))?;
            printer.out.flush()
        })?;
        Ok(printer.finish()?)
    }
}

struct Printer<'a> {
    options: &'a Predict,
    out: Output,
    drawings: Vec<Drawing>,
}

impl Printer<'_> {
    fn print(&mut self, pair: &Pair, links: &[ScoredLink], gold: Option<&GoldLinks>) -> Result<()> {
        let drawing = || {
            set(Drawing::new(pair, links.iter().map(|scored| scored.link)), gold, Drawing::against)
        };
        match self.options.draw {
            None => self.print_links(links),
            Some(Form::Text) => writeln!(self.out, "{}", drawing()),
            Some(Form::Svg) if self.drawings.len() < MAX_SVG_PAIRS => {
                self.drawings.push(drawing());
                Ok(())
            }
            Some(Form::Svg) => {
                Err(Error::new(format!("one picture holds at most {MAX_SVG_PAIRS} pairs"))
                    .with_help(
                        "draw fewer, as in `head -20 PAIRS | sp align predict - --draw svg …`",
                    ))
            }
        }
    }

    fn print_links(&mut self, links: &[ScoredLink]) -> Result<()> {
        let base = u32::from(self.options.link_options.one_based);
        for (place, ScoredLink { link, score, .. }) in links.iter().enumerate() {
            let space = if place == 0 { "" } else { " " };
            write!(self.out, "{space}{}-{}", link.source + base, link.target + base)?;
            if self.options.scores {
                write!(self.out, ":{score:.3}")?;
            }
        }
        writeln!(self.out)
    }

    fn finish(mut self) -> Result<()> {
        match self.options.draw {
            Some(Form::Svg) => write!(self.out, "{}", Svg::new(&self.drawings))?,
            Some(Form::Text) if self.options.gold.is_some() => writeln!(self.out, "{TEXT_LEGEND}")?,
            _ => {}
        }
        self.out.commit()
    }
}
