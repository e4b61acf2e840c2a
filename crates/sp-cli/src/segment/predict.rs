use std::path::PathBuf;

use clap::Args;
use sp_io::Result;
use sp_tasks::segment::{Batch, Segmenter};
use sp_tasks::sp_encoders::open_image;

use super::ListOption;
use crate::Failure;
use crate::options::ThreadsOption;
use crate::progress::Bar;
use crate::training::set;
use crate::verbs::Verb;

/// Write a mask for each picture, coded as the training masks were
#[derive(Args)]
pub struct Predict {
    /// Pictures, or folders of them
    #[arg(value_name = "DIR|FILE", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    list: ListOption,
    /// The model file that `train` wrote
    #[arg(long, short, value_name = "FILE")]
    model: PathBuf,
    /// Write each mask here, as STEM.png
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// Also draw each mask on its picture, as STEM.png
    #[arg(long, value_name = "DIR")]
    overlay: Option<PathBuf>,
    /// Also write probabilities, height × width × classes, as STEM.npy
    #[arg(long, value_name = "DIR")]
    probabilities: Option<PathBuf>,
    /// Your own features, as STEM.npy, if the model was trained with some
    #[arg(long, value_name = "DIR")]
    features: Option<PathBuf>,
    /// A copy of the encoder that the model was trained with [default: where it was in training]
    #[arg(long, value_name = "NAME|DIR")]
    encoder: Option<String>,
    /// Leave out the pairwise terms
    #[arg(long)]
    unary_only: bool,
    /// Also replace files of the folders that are no earlier results
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    threads: ThreadsOption,
}

impl Verb for Predict {
    fn run(self) -> Result<(), Failure> {
        self.threads.apply()?;
        let mut segmenter = Segmenter::load(&self.model)?;
        if let Some(name) = &self.encoder {
            segmenter = segmenter.with_encoder(open_image(name, &Bar::new())?)?;
        }
        let mut batch =
            Batch::new(self.inputs, self.out).unary_only(self.unary_only).force(self.force);
        batch = set(batch, self.list.list(), Batch::list);
        batch = set(batch, self.features, Batch::features);
        batch = set(batch, self.overlay, Batch::overlays);
        batch = set(batch, self.probabilities, Batch::probabilities);
        segmenter.segment_files(&batch, &Bar::new())?;
        Ok(())
    }
}
