//! Tracking sequences, whose detections and ground truth come from different places.

use std::path::Path;

use anyhow::Result;

use crate::fetch::copy_contents;

/// Each sequence's split, name and upstream ground truth. MOT17 has other names for the same videos.
const SEQUENCES: [(&str, &str, &str); 7] = [
    ("train", "ADL-Rundle-6", "MOT17-09-FRCNN/gt/gt.txt"),
    ("train", "ADL-Rundle-8", "MOT17-10-FRCNN/gt/gt.txt"),
    ("train", "ETH-Pedcross2", "MOT17-05-FRCNN/gt/gt.txt"),
    ("train", "PETS09-S2L1", "PETS09-S2L1/gt/gt.txt"),
    ("test", "ETH-Sunnyday", "ETH-Sunnyday/gt/gt.txt"),
    ("test", "KITTI-17", "KITTI-17/gt/gt.txt"),
    ("test", "Venice-2", "Venice-2/gt.txt"),
];

pub fn prepare(upstream: &Path, set: &Path) -> Result<()> {
    for (split, name, truth) in SEQUENCES {
        let sequence = set.join(split).join(name);
        copy_contents(&upstream.join(name).join("det"), &sequence.join("det"))?;
        copy_contents(&upstream.join(truth), &sequence.join("gt/gt.txt"))?;
    }
    Ok(())
}
