//! `sp segment`.

mod demo;
mod eval;
mod predict;
mod train;

use std::path::{Path, PathBuf};

use clap::Args;
use sp_io::Input;
use sp_tasks::segment::{MaskOptions, Void};

pub use self::demo::demo;
use crate::options::TextOptions;
use crate::training::set;
use crate::verbs::Verbs;

pub type Command = Verbs<train::Train, predict::Predict, eval::Eval>;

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
    /// The value of pixels without a label: a number, R,G,B, transparent or none [default: transparent, and 255 among class numbers]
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
