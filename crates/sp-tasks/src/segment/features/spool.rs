//! The training pictures' cells in a temporary file, and random crops of them.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

use rand::{Rng, RngExt};
use sp_features::add_scaled;
use sp_features::network::Crop;

use super::cells::{Cells, Scaling};
use super::channels::{APPEARANCE, CHANNELS, mirror};
use crate::segment::{FeatureMap, Mask, VOID};
use crate::{Error, Result};

/// A crop's side in cells.
const CROP: usize = 64;
/// The most by which a crop is changed: the logarithm of its scale, and its channels in deviations.
const ZOOM: f32 = 0.3;
const TINT: f32 = 0.3;

pub(super) struct Spool(Mutex<File>);

/// Where one picture is kept.
pub(super) struct Entry {
    built_in: Stored,
    own: Option<Stored>,
    labels: u64,
    extent: [f32; 2],
    /// The box of the cells that have a label: left, top, right and bottom.
    labelled: Option<[usize; 4]>,
}

/// A map in 16 bits a number: `least + step · stored`, channel by channel.
pub(super) struct Stored {
    start: u64,
    width: usize,
    height: usize,
    least: Vec<f32>,
    steps: Vec<f32>,
}

fn failed(error: io::Error) -> Error {
    Error::io(std::env::temp_dir(), error)
        .with_help("training keeps its features in this folder; TMPDIR names another")
}

impl Entry {
    pub(super) fn cells(&self) -> usize {
        self.built_in.width * self.built_in.height
    }

    pub(super) fn has_labels(&self) -> bool {
        self.labelled.is_some()
    }
}

impl Spool {
    pub(super) fn new() -> Result<Self> {
        Ok(Self(Mutex::new(tempfile::tempfile().map_err(failed)?)))
    }

    fn append(&self, bytes: &[u8]) -> Result<u64> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let start = file.seek(SeekFrom::End(0)).map_err(failed)?;
        file.write_all(bytes).map(|()| start).map_err(failed)
    }

    fn read<T: bytemuck::Pod>(&self, start: u64, skip: usize, count: usize) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); count];
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(start + (skip * size_of::<T>()) as u64)).map_err(failed)?;
        file.read_exact(bytemuck::cast_slice_mut(&mut values)).map_err(failed)?;
        Ok(values)
    }

    /// `size` is the working size, which cells of `side` pixels cover.
    pub(super) fn push(
        &self,
        cells: &Cells,
        mask: &Mask,
        size: (usize, usize),
        side: usize,
    ) -> Result<Entry> {
        let FeatureMap { width, height, .. } = cells.built_in;
        let (mut labels, mut labelled) = (Vec::with_capacity(width * height), None);
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            let quarters =
                [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]].map(|[u, v]| {
                    mask.at([x as f32 + u, y as f32 + v].map(|at| at * side as f32), size)
                });
            if quarters != [VOID; 4] {
                let [left, top, right, _] = labelled.unwrap_or([x, y, x, y]);
                labelled = Some([left.min(x), top, right.max(x), y]);
            }
            labels.push(quarters);
        }
        Ok(Entry {
            built_in: self.store(&cells.built_in)?,
            own: cells.own.as_ref().map(|own| self.store(own)).transpose()?,
            labels: self.append(labels.as_flattened())?,
            extent: cells.extent,
            labelled,
        })
    }

    pub(super) fn store(&self, map: &FeatureMap) -> Result<Stored> {
        let (mut least, mut most) = (map.point(0, 0).to_vec(), map.point(0, 0).to_vec());
        for point in map.values.chunks_exact(map.channels) {
            for ((least, most), &value) in least.iter_mut().zip(&mut most).zip(point) {
                (*least, *most) = (least.min(value), most.max(value));
            }
        }
        let steps =
            Vec::from_iter(most.iter().zip(&least).map(|(most, least)| (most - least) / 65535.0));
        let mut stored = Vec::with_capacity(map.values.len());
        for point in map.values.chunks_exact(map.channels) {
            let channels = point.iter().zip(&least).zip(&steps);
            stored.extend(
                channels.map(|((value, least), step)| ((value - least) / step + 0.5) as u16),
            );
        }
        let start = self.append(bytemuck::cast_slice(&stored))?;
        Ok(Stored { start, width: map.width, height: map.height, least, steps })
    }

    pub(super) fn load_whole(&self, stored: &Stored) -> Result<FeatureMap> {
        self.load(stored, 0, stored.height)
    }

    /// So many rows, from `top` on.
    fn load(&self, stored: &Stored, top: usize, height: usize) -> Result<FeatureMap> {
        let (width, channels) = (stored.width, stored.least.len());
        let raw: Vec<u16> =
            self.read(stored.start, top * width * channels, height * width * channels)?;
        let mut values = Vec::with_capacity(raw.len());
        for point in raw.chunks_exact(channels) {
            let channels = point.iter().zip(&stored.least).zip(&stored.steps);
            values.extend(channels.map(|((&raw, least), step)| least + step * f32::from(raw)));
        }
        Ok(FeatureMap { width, height, channels, values })
    }

    /// Overwrites `crop` with a piece of a picture, at a random place, scale, side and tint.
    pub(super) fn crop(
        &self,
        entry: &Entry,
        scores: Option<FeatureMap>,
        scaling: &Scaling,
        rng: &mut impl Rng,
        crop: &mut Crop,
    ) -> Result<()> {
        let Stored { width, height, .. } = entry.built_in;
        let [left, top, right, bottom] = entry.labelled.unwrap_or_default();
        let stride = rng.random_range(-ZOOM..ZOOM).exp();
        let mut axis = |count: usize, middles: std::ops::RangeInclusive<usize>| {
            let length = ((count as f32 / stride) as usize).clamp(1, CROP);
            let reach = length as f32 * stride;
            let start = rng.random_range(middles) as f32 + rng.random::<f32>() - reach / 2.0;
            let start = start.min(count as f32 - reach).max(0.0);
            let cell = |k: usize| ((start + (k as f32 + 0.5) * stride) as usize).min(count - 1);
            Vec::from_iter((0..length).map(cell))
        };
        let (mut columns, rows) = (axis(width, left..=right), axis(height, top..=bottom));
        let is_mirrored = rng.random();
        if is_mirrored {
            columns.reverse();
        }
        let mut tint = [0.0; CHANNELS];
        tint[APPEARANCE].fill_with(|| rng.random_range(-TINT..TINT));

        let (first, count) = (rows[0], rows[rows.len() - 1] + 1 - rows[0]);
        let built_in = self.load(&entry.built_in, first, count)?;
        let own = entry.own.as_ref().map(|own| self.load_whole(own)).transpose()?;
        let cells = Cells { built_in, own, scores, extent: entry.extent };
        let labels: Vec<[u8; 4]> = self.read(entry.labels, first * width, count * width)?;
        crop.input.reset(columns.len(), rows.len(), scaling.means.len());
        crop.labels.clear();
        for (v, &y) in rows.iter().enumerate() {
            for (u, &x) in columns.iter().enumerate() {
                let cell = crop.input.cell_mut(u, v);
                cells.read(x, y, first, cell);
                if is_mirrored {
                    mirror(cell);
                }
                scaling.apply(cell);
                add_scaled(cell, 1.0, &tint);
                crop.labels.push(labels[(y - first) * width + x]);
            }
        }
        Ok(())
    }
}
