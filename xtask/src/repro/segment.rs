//! Image segmentation: what default options reach, with and without the pairwise terms.

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use sp_tasks::segment::{Dataset, Folders, Scores, Segmenter, SegmenterBuilder};
use sp_tasks::{Input, Training};

use super::Size;
use crate::table::Table;
use crate::table::Unit::{Fraction, Seconds};
use crate::workspace::Workspace;

struct Set {
    name: &'static str,
    /// The class whose IoU counts. Without one, the mean does.
    class: Option<usize>,
    least_iou: f64,
}

const HORSES: Set = Set { name: "horses", class: Some(1), least_iou: 0.82 };
const CAMVID: Set = Set { name: "camvid", class: None, least_iou: 0.40 };
/// The quick run takes one picture in so many.
const QUICK_STRIDE: usize = 6;

pub fn run(workspace: &Workspace, size: Size) -> Result<Vec<Table>> {
    let mut table = Table::new(
        "Segmentation: test IoU of the horse, or the mean over the classes",
        ["set", "IoU", "unary terms only", "gain", "pixel accuracy", "training"],
    );
    let (sets, stride, builder) = match size {
        Size::Full => (&[HORSES, CAMVID][..], 1, Segmenter::builder()),
        Size::Quick => (
            &[Set { least_iou: 0.5, ..HORSES }][..],
            QUICK_STRIDE,
            Segmenter::builder().size(96).feature_steps(60),
        ),
    };
    for set in sets {
        eprintln!("segment: {}", set.name);
        let folder = workspace.datasets().fetch(set.name)?;
        let [train, test] = ["train", "test"].map(|split| open(&folder.join(split), stride));
        let (seconds, [full, unary]) = measure(&builder, &train?, &test?)?;
        let iou = |scores: &Scores| {
            set.class.map_or(scores.mean_iou(), |class| scores.iou(class).unwrap_or(0.0))
        };
        // A few small pictures are too few to show the gain.
        let least_gain = if size == Size::Full { 0.0 } else { -1.0 };
        table.push(
            set.name,
            [
                Fraction.of(iou(&full)).at_least(set.least_iou),
                Fraction.of(iou(&unary)),
                Fraction.of(iou(&full) - iou(&unary)).at_least(least_gain),
                Fraction.of(full.accuracy()),
                Seconds.of(seconds),
            ],
        );
    }
    Ok(vec![table])
}

fn open(split: &Path, stride: usize) -> Result<Dataset> {
    let name = |entry: std::io::Result<std::fs::DirEntry>| {
        Ok(entry?.file_name().to_string_lossy().into_owned())
    };
    let mut names = split.join("images").read_dir()?.map(name).collect::<Result<Vec<_>>>()?;
    names.sort();
    let list = Vec::from_iter(names.into_iter().step_by(stride)).join("\n");
    Ok(Folders::new(split.join("images"), split.join("masks"))
        .list(Input::text("list", &list))
        .open()?)
}

/// The seconds of training, and the test scores with the pairwise terms and without.
fn measure(
    builder: &SegmenterBuilder,
    train: &Dataset,
    test: &Dataset,
) -> Result<(f64, [Scores; 2])> {
    let (segmenter, test) = (builder.fit(train, Training::new())?, test.coded_like(train)?);
    let predict = |index| {
        let (picture, gold) = test.get(index)?;
        let scored = segmenter.score(&picture)?;
        Ok((gold.into_owned(), [scored.mask()?, scored.unary_only().mask()?]))
    };
    let mut scores = [Scores::default(), Scores::default()];
    for (gold, masks) in (0..test.len()).into_par_iter().map(predict).collect::<Result<Vec<_>>>()? {
        scores.iter_mut().zip(&masks).try_for_each(|(scores, mask)| scores.add(&gold, mask))?;
    }
    Ok((segmenter.summary().seconds, scores))
}
