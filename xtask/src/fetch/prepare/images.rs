//! Photographs and masks for `sp segment`, as `SPLIT/images/STEM.jpg` and `SPLIT/masks/STEM.png`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use image::codecs::jpeg::JpegEncoder;
use image::imageops::{FilterType, resize};
use image::{GrayImage, ImageReader, RgbImage};
use rayon::prelude::*;

use super::sorted_entries;

const LONGEST_HORSE_SIDE: u32 = 320;
const HORSE_QUALITY: u8 = 92;
const CAMVID_CLASSES: [&str; 11] = [
    "sky",
    "building",
    "pole",
    "road",
    "pavement",
    "tree",
    "sign_symbol",
    "fence",
    "car",
    "pedestrian",
    "bicyclist",
];
const CAMVID_QUALITY: u8 = 88;
const VOID: u8 = 255;

/// Pools upstream's two splits, and makes every third photograph a test.
pub fn horses(upstream: &Path, set: &Path) -> Result<()> {
    let root = upstream.join("weizmann_horse_db");
    for part in ["train", "test"] {
        let [photos, masks] = ["horse", "mask"].map(|kind| root.join(format!("{kind}_{part}")));
        for_each_picture(&photos, &masks, |picture| {
            let number: u32 = picture.stem.trim_start_matches("horse").parse()?;
            let split = if number.is_multiple_of(3) { "test" } else { "train" };
            picture.shrunk(LONGEST_HORSE_SIDE).save(&set.join(split), HORSE_QUALITY)
        })?;
    }
    Ok(fs::write(set.join("classes.txt"), "background\nhorse\n")?)
}

/// Upstream marks unlabelled pixels with the value after the last class.
pub fn camvid(upstream: &Path, set: &Path) -> Result<()> {
    let root = upstream.join("CamVid");
    for split in ["train", "val", "test"] {
        for_each_picture(&root.join(split), &root.join(format!("{split}annot")), |mut picture| {
            let labels = picture.mask.iter_mut();
            labels
                .filter(|label| usize::from(**label) == CAMVID_CLASSES.len())
                .for_each(|label| *label = VOID);
            picture.save(&set.join(split), CAMVID_QUALITY)
        })?;
    }
    Ok(fs::write(set.join("classes.txt"), CAMVID_CLASSES.join("\n") + "\n")?)
}

/// Visits every photograph with the mask of the same file name, on all cores.
fn for_each_picture(
    photos: &Path,
    masks: &Path,
    visit: impl Fn(Picture) -> Result<()> + Sync,
) -> Result<()> {
    sorted_entries(photos)?.par_iter().try_for_each(|photo: &PathBuf| {
        let mask = masks.join(photo.strip_prefix(photos)?);
        Picture::read(photo, &mask).and_then(&visit).with_context(|| photo.display().to_string())
    })
}

struct Picture {
    stem: String,
    photo: RgbImage,
    mask: GrayImage,
}

impl Picture {
    fn read(photo: &Path, mask: &Path) -> Result<Self> {
        let decode = |path| anyhow::Ok(ImageReader::open(path)?.with_guessed_format()?.decode()?);
        let stem = photo.file_stem().context("it has no name")?.to_string_lossy().into_owned();
        let (photo, mask) = (decode(photo)?.into_rgb8(), decode(mask)?.into_luma8());
        ensure!(photo.dimensions() == mask.dimensions(), "its mask has another size");
        Ok(Self { stem, photo, mask })
    }

    fn shrunk(self, longest_side: u32) -> Self {
        let (width, height) = self.photo.dimensions();
        let scale = f64::from(longest_side) / f64::from(width.max(height));
        if scale >= 1.0 {
            return self;
        }
        let [width, height] =
            [width, height].map(|side| (f64::from(side) * scale).round_ties_even() as u32);
        Self {
            photo: resize(&self.photo, width, height, FilterType::Lanczos3),
            mask: resize(&self.mask, width, height, FilterType::Nearest),
            ..self
        }
    }

    fn save(&self, split: &Path, quality: u8) -> Result<()> {
        let [images, masks] = ["images", "masks"].map(|kind| split.join(kind));
        fs::create_dir_all(&images)?;
        fs::create_dir_all(&masks)?;
        let mut jpeg = Vec::new();
        JpegEncoder::new_with_quality(&mut jpeg, quality).encode_image(&self.photo)?;
        fs::write(images.join(format!("{}.jpg", self.stem)), jpeg)?;
        Ok(self.mask.save(masks.join(format!("{}.png", self.stem)))?)
    }
}

#[cfg(test)]
mod tests {
    use image::Luma;

    use super::*;

    /// A black photograph and its mask, whose left half is `left` and right half `right`.
    fn write(
        root: &Path,
        folders: [&str; 2],
        stem: &str,
        width: u32,
        [left, right]: [u8; 2],
    ) -> Result<()> {
        let [photo, mask] = folders.map(|folder| root.join(folder));
        fs::create_dir_all(&photo)?;
        fs::create_dir_all(&mask)?;
        let name = format!("{stem}.png");
        RgbImage::new(width, 8).save(photo.join(&name))?;
        let label = |x, _| Luma([if x < width / 2 { left } else { right }]);
        Ok(GrayImage::from_fn(width, 8, label).save(mask.join(name))?)
    }

    /// A prepared picture's size, and the runs of labels in its first row.
    fn read(split: &Path, stem: &str) -> Result<((u32, u32), Vec<u8>)> {
        let [photo, mask] = [format!("images/{stem}.jpg"), format!("masks/{stem}.png")];
        let mask = Picture::read(&split.join(photo), &split.join(mask))?.mask;
        let mut labels = mask.as_raw()[..mask.width() as usize].to_vec();
        labels.dedup();
        Ok((mask.dimensions(), labels))
    }

    #[test]
    fn horses_are_split_by_number_and_shrunk_without_blending_labels() -> Result<()> {
        let (upstream, set) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let root = upstream.path().join("weizmann_horse_db");
        write(&root, ["horse_train", "mask_train"], "horse003", 642, [0, 100])?;
        write(&root, ["horse_test", "mask_test"], "horse280", 100, [1, 0])?;
        horses(upstream.path(), set.path())?;
        assert_eq!(read(&set.path().join("test"), "horse003")?, ((320, 4), vec![0, 100]));
        assert_eq!(read(&set.path().join("train"), "horse280")?, ((100, 8), vec![1, 0]));
        Ok(())
    }

    #[test]
    fn camvids_unlabelled_pixels_become_void() -> Result<()> {
        let (upstream, set) = (tempfile::tempdir()?, tempfile::tempdir()?);
        for split in ["train", "val", "test"] {
            write(
                &upstream.path().join("CamVid"),
                [split, &format!("{split}annot")],
                "frame",
                16,
                [10, 11],
            )?;
        }
        camvid(upstream.path(), set.path())?;
        assert_eq!(read(&set.path().join("val"), "frame")?, ((16, 8), vec![10, VOID]));
        Ok(())
    }
}
