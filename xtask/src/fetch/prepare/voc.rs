//! The lists of the Pascal VOC sample. Its photographs and masks are taken as they are.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::sorted_entries;

const CLASSES: &str = "background aeroplane bicycle bird boat bottle bus car cat chair cow \
    diningtable dog horse motorbike person pottedplant sheep sofa train \
    tvmonitor";
/// The numbers after `2007_`, chosen so that every class occurs on both sides.
const VAL: [u32; 40] = [
    42, 175, 187, 323, 363, 392, 452, 515, 528, 529, 549, 559, 572, 629, 663, 713, 720, 738, 762,
    799, 804, 822, 830, 925, 999, 1073, 1149, 1175, 1239, 1288, 1289, 1311, 1377, 1397, 1408, 1423,
    1457, 1586, 1595, 1609,
];

pub fn prepare(upstream: &Path, set: &Path) -> Result<()> {
    let (mut train, mut val, mut all) = (String::new(), String::new(), String::new());
    for photo in sorted_entries(&upstream.join("VOCdevkit/VOC2012/JPEGImages"))? {
        let stem = photo.file_stem().context("a photograph has no name")?.to_string_lossy();
        let is_val = VAL.contains(&stem.trim_start_matches("2007_").parse()?);
        for list in [if is_val { &mut val } else { &mut train }, &mut all] {
            *list += &format!("{stem}\n");
        }
    }
    let lists = set.join("VOCdevkit/VOC2012/ImageSets/Segmentation");
    fs::create_dir_all(&lists)?;
    for (name, list) in [("train.txt", train), ("val.txt", val), ("trainval.txt", all)] {
        fs::write(lists.join(name), list)?;
    }
    Ok(fs::write(set.join("classes.txt"), CLASSES.replace(' ', "\n") + "\n")?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fetch::{checksum, manifest::Manifest};

    #[test]
    fn the_lists_are_those_of_the_manifest() -> Result<()> {
        let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join("../datasets/voc.toml");
        let manifest = Manifest::read(&manifest)?;
        let (upstream, set) = (tempfile::tempdir()?, tempfile::tempdir()?);
        fs::create_dir_all(upstream.path().join("VOCdevkit/VOC2012/JPEGImages"))?;
        for (name, _) in manifest.unchanged().filter(|(name, _)| name.ends_with(".jpg")) {
            fs::write(upstream.path().join(name), "")?;
        }
        prepare(upstream.path(), set.path())?;
        let lists = manifest.expected().filter(|(name, _)| name.ends_with(".txt"));
        checksum::verify_prepared(set.path(), lists)
    }
}
