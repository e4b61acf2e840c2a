//! `sp segment`.

mod demo;
mod eval;
mod predict;
mod train;

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use sp_io::{Input, ModelFile, Result};
use sp_tasks::segment::{MaskOptions, Segmenter, Void};

pub use self::demo::demo;
use crate::Failure;
use crate::inspect::Contents;
use crate::options::TextOptions;
use crate::training::set;

#[derive(Subcommand)]
pub enum Command {
    /// Train a segmenter on a folder of pictures and a folder of masks
    Train(Box<train::Train>),
    /// Write a mask for each picture, coded as the training masks were
    Predict(predict::Predict),
    /// Score predicted masks against gold ones: accuracy, miou, and iou per class
    Eval(eval::Eval),
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        match self {
            Self::Train(train) => train.run(),
            Self::Predict(predict) => Ok(predict.run()?),
            Self::Eval(eval) => Ok(eval.run()?),
        }
    }
}

pub fn describe(file: &ModelFile) -> Result<Contents> {
    Ok(contents(&Segmenter::from_model_file(file)?))
}

fn contents(segmenter: &Segmenter) -> Contents {
    Contents { settings: segmenter.describe(), weights: segmenter.named_weights() }
}

#[derive(Args)]
struct ListOption {
    /// Take only the pictures that this file names, one a line, as VOC's lists do
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    #[command(flatten)]
    text: TextOptions,
}

impl ListOption {
    fn input(&self, path: &Path) -> Input {
        Input::from(path).encoding(self.text.encoding)
    }

    fn list(&self) -> Option<Input> {
        self.list.as_deref().map(|path| self.input(path))
    }
}

/// How masks are read.
#[derive(Args)]
struct MaskArguments {
    /// The classes' names, one a line from label 0; or lines of `NUMBER NAME` or `R G B NAME`
    #[arg(long, value_name = "FILE")]
    classes: Option<PathBuf>,
    /// Read JPEG or soft-edged masks as two classes: pixels this bright, up to 255, are foreground
    #[arg(long, value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(1..))]
    threshold: Option<u8>,
    /// The value of pixels without a label: a number, R,G,B, or none [default: 255 among class numbers]
    #[arg(long, value_name = "VALUE", conflicts_with = "threshold")]
    void: Option<Void>,
}

impl MaskArguments {
    fn unnamed(&self) -> MaskOptions {
        set(
            MaskOptions::default().void(self.void.unwrap_or_default()),
            self.threshold,
            MaskOptions::threshold,
        )
    }

    fn options(&self, text: &ListOption) -> MaskOptions {
        set(
            self.unnamed(),
            self.classes.as_deref().map(|path| text.input(path)),
            MaskOptions::classes,
        )
    }
}
