use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use sp_io::Result;
use sp_tasks::segment::{Coupling, Dataset, Folders, Segmenter, SegmenterBuilder, input_files};
use sp_tasks::sp_encoders::open_image;

use super::eval::figures;
use super::{ListOption, MaskArguments};
use crate::Failure;
use crate::html::Reviewed;
use crate::options::count;
use crate::training::{TrainOptions, set};
use crate::verbs::Verb;

/// A report looks at no more pictures than this.
const REVIEWED: usize = 100;
/// The pictures and the masks, inside a folder given as `--dev`.
const DEV_FOLDERS: [&str; 2] = ["images", "masks"];

/// Train a segmenter on a folder of pictures and a folder of masks
#[derive(Args)]
pub struct Train {
    /// The pictures: PNG, JPEG or TIFF
    #[arg(long, value_name = "DIR")]
    images: PathBuf,
    /// Their masks, under the same stems
    #[arg(long, value_name = "DIR")]
    masks: PathBuf,
    #[command(flatten)]
    list: ListOption,
    #[command(flatten)]
    mask_arguments: MaskArguments,
    /// Features or scores of your own, as STEM.npy, beside the built-in features
    #[arg(long, value_name = "DIR")]
    features: Option<PathBuf>,
    /// Add a pretrained encoder: a folder or a Hugging Face name, such as facebook/dinov2-small
    #[arg(long, value_name = "NAME|DIR")]
    encoder: Option<String>,
    /// Held-out pictures, on which lambda is chosen: a list like --list, or a folder with images/ and masks/
    #[arg(long, value_name = "FILE|DIR")]
    dev: Option<PathBuf>,
    /// Work on larger pictures at this longest side [default: 512]
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u16).range(1..=4096))]
    size: Option<u16>,
    /// The side of the cells in which features are measured [default: 4]
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u8).range(1..=64))]
    cell: Option<u8>,
    /// The side of a variable [default: 1, a pixel, for two classes; 3 for more]
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u8).range(1..=64))]
    superpixel: Option<u8>,
    /// The form of the pairwise terms [default: potts for two classes, per-label for more]
    #[arg(long, ignore_case = true)]
    coupling: Option<CouplingName>,
    /// From 0, where all pixels count alike, to 1, where all classes do [default: 0.5]
    #[arg(long, value_name = "B", value_parser = share)]
    balance: Option<f64>,
    /// Learn features for this many steps [default: 200 to 10000, by the amount of data]
    #[arg(long, value_name = "N", value_parser = count)]
    feature_steps: Option<usize>,
    /// Take --images and --masks as they are, even if they seem to be swapped
    #[arg(long)]
    allow_mismatch: bool,
    #[command(flatten)]
    options: TrainOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum CouplingName {
    /// One cost for neighbours that differ
    Potts,
    /// A cost for each class's border
    PerLabel,
    /// A score for each ordered pair of classes
    Table,
}

fn share(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("expected a number from 0 to 1".into())
}

impl Verb for Train {
    fn run(self) -> Result<(), Failure> {
        let named = [&self.list.list, &self.mask_arguments.classes, &self.features, &self.dev];
        let held_out = self.dev.iter().flat_map(|dev| DEV_FOLDERS.map(|name| dev.join(name)));
        let inputs = [&self.images, &self.masks].into_iter().chain(named.into_iter().flatten());
        let inputs = Vec::from_iter(inputs.cloned().chain(held_out).flat_map(input_files));
        let session = self.options.prepare(&inputs)?;
        let folders = self
            .folders(&self.images, &self.masks)
            .mask_options(self.mask_arguments.options(&self.list));
        let data = set(folders, self.list.list(), Folders::list).open()?;
        let dev = self.dev.as_deref().map(|path| self.open_dev(path)).transpose()?;

        let coupling = self.coupling.map(|name| match name {
            CouplingName::Potts => Coupling::Potts,
            CouplingName::PerLabel => Coupling::PerLabel,
            CouplingName::Table => Coupling::Table,
        });
        let mut builder = set(Segmenter::builder(), dev.as_ref(), SegmenterBuilder::dev);
        builder = set(builder, self.size.map(usize::from), SegmenterBuilder::size);
        builder = set(builder, self.cell.map(usize::from), SegmenterBuilder::cell);
        builder = set(builder, self.superpixel.map(usize::from), SegmenterBuilder::superpixel);
        builder = set(builder, coupling, SegmenterBuilder::coupling);
        builder = set(builder, self.balance, SegmenterBuilder::balance);
        builder = set(builder, self.feature_steps, SegmenterBuilder::feature_steps);
        if let Some(name) = &self.encoder {
            builder = builder.encoder(open_image(name, session.progress())?);
        }
        let segmenter = builder.fit(&data, session.training())?;
        let review = || {
            let (scores, review) = segmenter.review(dev.as_ref().unwrap_or(&data), REVIEWED)?;
            Ok(Some(Reviewed::new(&figures(&scores), review).after_training(dev.is_some())))
        };
        Ok(session.finish(&segmenter, review)?)
    }
}

impl Train {
    fn folders(&self, images: &Path, masks: &Path) -> Folders {
        set(
            Folders::new(images, masks).allow_mismatch(self.allow_mismatch),
            self.features.as_ref(),
            Folders::features,
        )
    }

    fn open_dev(&self, path: &Path) -> Result<Dataset> {
        let [images, masks] = DEV_FOLDERS.map(|name| path.join(name));
        let folders = match path.is_dir() {
            true => self.folders(&images, &masks),
            false => self.folders(&self.images, &self.masks).list(self.list.input(path)),
        };
        folders.mask_options(self.mask_arguments.unnamed()).open()
    }
}
