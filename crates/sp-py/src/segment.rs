//! Image segmentation. Pictures come with 16 bits for each of red, green and blue.

use std::collections::HashMap;

use numpy::{PyArray1, PyReadonlyArray2, PyReadonlyArray3};
use pyo3::prelude::*;
use rayon::prelude::*;
use sp_tasks::segment::{Coupling, Dataset, Mask, Picture, Scores, Segmenter, SegmenterBuilder};
use sp_tasks::sp_encoders::open_image;

use crate::error::Result;
use crate::job::Runner;
use crate::matrix::{each, values};
use crate::model::Model;
use crate::options::{Options, choose, set};

/// The pictures that are worked on at once, which bounds the memory.
const STRETCH: usize = 16;
const COUPLINGS: [(&str, Coupling); 3] =
    [("potts", Coupling::Potts), ("per-label", Coupling::PerLabel), ("table", Coupling::Table)];

type Pictures<'py> = Vec<PyReadonlyArray3<'py, u16>>;
type Masks<'py> = Vec<PyReadonlyArray2<'py, u8>>;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    size: usize,
    cell: usize,
    superpixel: Option<usize>,
    coupling: Option<String>,
    balance: f64,
    feature_steps: Option<usize>,
    encoder: Option<String>,
}

fn read_pictures(py: Python, arrays: Pictures) -> Result<Vec<Picture>> {
    each(py, arrays, |array| {
        let (height, width, _) = array.as_array().dim();
        Ok(Picture::from_rgb16(width, height, values(&array)?)?)
    })
}

fn read_masks(py: Python, arrays: Masks) -> Result<Vec<Mask>> {
    each(py, arrays, |array| {
        let (height, width) = array.as_array().dim();
        Ok(Mask::new(width, height, values(&array)?.to_vec())?)
    })
}

/// Does `work` on the pictures side by side.
fn for_each_picture<T: Send>(
    py: Python,
    (model, pictures, runner): (&Model, Pictures, Runner),
    work: impl Fn(&Segmenter, &Picture) -> sp_io::Result<T> + Sync,
) -> Result<Vec<T>> {
    let segmenter = model.segmenter()?;
    let pictures = read_pictures(py, pictures)?;
    runner.run(py, |progress| {
        let mut all = Vec::with_capacity(pictures.len());
        for some in pictures.chunks(STRETCH) {
            let done = some.par_iter().map(|picture| {
                progress.proceed()?;
                work(segmenter, picture)
            });
            all.extend(done.collect::<sp_io::Result<Vec<_>>>()?);
        }
        Ok(all)
    })
}

#[pyfunction]
pub fn fit_segment(
    py: Python,
    pictures: Pictures,
    masks: Masks,
    settings: Settings,
    options: Options,
) -> Result<Model> {
    let data = Dataset::new(
        read_pictures(py, pictures)?.into_iter().zip(read_masks(py, masks)?).collect(),
    )?;
    let coupling =
        settings.coupling.map(|name| choose("coupling", &name, &COUPLINGS)).transpose()?;
    let mut builder =
        Segmenter::builder().size(settings.size).cell(settings.cell).balance(settings.balance);
    builder = set(builder, settings.superpixel, SegmenterBuilder::superpixel);
    builder = set(builder, settings.feature_steps, SegmenterBuilder::feature_steps);
    builder = set(builder, coupling, SegmenterBuilder::coupling);
    options.fit(py, |training, progress| {
        let encoder = settings.encoder.map(|name| open_image(&name, progress)).transpose()?;
        set(builder, encoder, SegmenterBuilder::encoder).fit(&data, training)
    })
}

/// Row by row.
#[pyfunction]
pub fn predict_segment<'py>(
    py: Python<'py>,
    model: &Model,
    pictures: Pictures,
    runner: Runner,
) -> Result<Vec<Bound<'py, PyArray1<u8>>>> {
    let masks = for_each_picture(py, (model, pictures, runner), Segmenter::segment)?;
    Ok(masks.iter().map(|mask| PyArray1::from_slice(py, mask.labels())).collect())
}

/// Row by row, with each pixel's classes side by side.
#[pyfunction]
pub fn probabilities_segment<'py>(
    py: Python<'py>,
    model: &Model,
    pictures: Pictures,
    runner: Runner,
) -> Result<Vec<Bound<'py, PyArray1<f32>>>> {
    let all = for_each_picture(py, (model, pictures, runner), |segmenter, picture| {
        let scored = segmenter.score(picture)?;
        let probabilities = scored.probabilities()?;
        Ok(Vec::from_iter((0..picture.size().1).flat_map(|y| probabilities.row(y))))
    })?;
    Ok(all.into_iter().map(|values| PyArray1::from_vec(py, values)).collect())
}

#[pyfunction]
pub fn score_segment(
    py: Python,
    model: &Model,
    pictures: Pictures,
    masks: Masks,
    allow_mismatch: bool,
    runner: Runner,
) -> Result<HashMap<&'static str, f64>> {
    let (gold, mut scores) = (read_masks(py, masks)?, Scores::default());
    let predicted = for_each_picture(py, (model, pictures, runner), Segmenter::segment)?;
    each(py, gold.iter().zip(predicted), |(gold, mask)| Ok(scores.add(gold, &mask)?))?;
    if !allow_mismatch {
        scores.check_numbering()?;
    }
    Ok([("accuracy", scores.accuracy()), ("miou", scores.mean_iou())].into())
}
