//! Alignment and segmentation with pretrained encoders, by default options.

use anyhow::Result;
use sp_tasks::Training;
use sp_tasks::align::Pairs;
use sp_tasks::segment::Segmenter;
use sp_tasks::sp_core::Silent;
use sp_tasks::sp_encoders::{self, open_image, open_text};

use super::align::{SETS, Splits};
use super::segment::{self, FEW_HORSES, HORSES, Set, VOC};
use super::{Size, Skipped};
use crate::table::Table;
use crate::table::Unit::Fraction;
use crate::workspace::Workspace;

pub const BERT: &str = "google-bert/bert-base-multilingual-cased";
pub const XLM_ROBERTA: &str = "FacebookAI/xlm-roberta-base";
pub const DINOV2: &str = "facebook/dinov2-small";
pub const RESNET: &str = "timm/resnet18.a1_in1k";

/// For the first of [`SETS`]: the AER to reach with gold links, and without. The latter is that of
/// SimAlign's method on multilingual BERT.
const AERS: [[f64; 2]; 2] = [[0.042, 0.056], [0.155, 0.181]];

/// Fails in a build without the encoders.
pub fn require() -> Result<(), Skipped> {
    let remedy = "this build has no pretrained encoders; run `cargo xtask-encoders` in place of `cargo xtask`";
    sp_encoders::AVAILABLE.then_some(()).ok_or_else(|| Skipped(remedy.into()))
}

pub fn run(workspace: &Workspace, size: Size) -> Result<Vec<Table>> {
    require()?;
    Ok(match size {
        Size::Quick => vec![segmentation(workspace, size)?],
        Size::Full => vec![alignment(workspace)?, segmentation(workspace, size)?],
    })
}

fn alignment(workspace: &Workspace) -> Result<Table> {
    let mut table = Table::new(
        "Alignment with a pretrained encoder",
        ["set and encoder", "test AER", "precision", "recall", "test AER without gold links"],
    );
    for name in [BERT, XLM_ROBERTA] {
        let encoder = open_text(name, &Silent)?;
        for (set, limits) in SETS.iter().zip(AERS) {
            eprintln!("encoders: {} with {name}", set.name);
            let splits = Splits::read(workspace, set)?;
            let builder = splits.builder.clone().encoder(encoder.clone());
            let scores = splits.score(&builder, &splits.train)?;
            let unlabelled = splits.score(&builder, &Pairs::new(splits.train.pairs().to_vec())?)?;
            // The other encoder must do as well as no encoder is required to.
            let limits = if name == BERT { limits } else { [set.target_aer, set.eflomal_aer] };
            table.push(
                &format!("{}, {name}", set.name),
                [
                    Fraction.of(scores.aer()).at_most(limits[0]),
                    Fraction.of(scores.precision()),
                    Fraction.of(scores.recall()),
                    Fraction.of(unlabelled.aer()).at_most(limits[1]),
                ],
            );
        }
    }
    Ok(table)
}

fn segmentation(workspace: &Workspace, size: Size) -> Result<Table> {
    let mut table = Table::new(
        "Segmentation with a pretrained encoder: test IoU of the horse, or the mean over the classes",
        segment::HEADER,
    );
    let horses = |least_iou| Set {
        floors: Some([least_iou, 0.001]),
        baseline: Some((0.868, "a ResNet prototype")),
        ..HORSES
    };
    let (runs, builder) = match size {
        Size::Full => (
            vec![(horses(0.925), DINOV2), (horses(0.895), RESNET), (VOC, DINOV2)],
            Segmenter::builder(),
        ),
        Size::Quick => (vec![(Set { floors: None, ..FEW_HORSES }, RESNET)], segment::small()),
    };
    for (set, name) in runs {
        eprintln!("encoders: {} with {name}", set.name);
        let [train, test] = set.open(workspace)?;
        let builder = builder.clone().encoder(open_image(name, &Silent)?);
        let segmenter = builder.fit(&train, Training::new())?;
        table.push(&format!("{}, {name}", set.name), set.measure(&segmenter, &test)?);
    }
    Ok(table)
}
