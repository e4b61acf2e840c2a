//! Tables for `sp classify`, from scikit-learn's CSV and PyStruct's pickle to LIBSVM text.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::archive::{Array, gzipped_member, member, unpickle};
use crate::gzip;

const TRAINING_DIGITS: usize = 1200;

/// Upstream's rows end in their label.
pub fn digits(upstream: &Path, set: &Path) -> Result<()> {
    let table = gzipped_member(upstream, "digits.csv.gz")?;
    let convert = |row: &str| {
        let (pixels, label) = row.rsplit_once(',')?;
        Some(line(label, pixels.split(',').map(|pixel| (pixel != "0").then_some(pixel))))
    };
    let lines: Vec<_> =
        table.lines().map(convert).collect::<Option<_>>().context("a row has one column")?;
    let (train, test) = lines.split_at_checked(TRAINING_DIGITS).context("too few rows")?;
    fs::write(set.join("train.libsvm"), train.concat())?;
    Ok(fs::write(set.join("test.libsvm"), test.concat())?)
}

/// Upstream has a matrix of features and one of label indicators for each split.
pub fn scene(upstream: &Path, set: &Path) -> Result<()> {
    let arrays: BTreeMap<String, Array> = unpickle(&member(upstream, "scene.pickle")?)?;
    let array = |name: String| arrays.get(&name).with_context(|| format!("no array {name}"));
    for split in ["train", "test"] {
        let (x, y) = (array(format!("X_{split}"))?, array(format!("y_{split}"))?);
        let (features, flags) = (x.elements(f64::from_le_bytes)?, y.elements(i64::from_le_bytes)?);
        gzip::write(&set.join(format!("{split}.libsvm.gz")), |out| {
            for (features, flags) in features.chunks(x.width()).zip(flags.chunks(y.width())) {
                let labels = (0..flags.len()).filter(|&label| flags[label] != 0);
                let labels: Vec<_> = labels.map(|label| label.to_string()).collect();
                let values = features.iter().map(|&value| (value != 0.0).then(|| shortest(value)));
                out.write_all(line(&labels.join(","), values).as_bytes())?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// `None` stands for a zero, which is left out. Indices count from 1.
fn line(labels: &str, values: impl Iterator<Item = Option<impl std::fmt::Display>>) -> String {
    let cells = (1..).zip(values).filter_map(|(index, value)| Some(format!(" {index}:{}", value?)));
    format!("{labels}{}\n", cells.collect::<String>())
}

/// The shortest text that reads back as `value`, with at least two digits in an exponent.
fn shortest(value: f64) -> String {
    let text = format!("{value:?}");
    match text.split_once("e-") {
        Some((digits, exponent)) => format!("{digits}e-{exponent:0>2}"),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_counts_from_one_and_rounds_nothing() {
        let values = [Some(1.0), None, Some(4.63416e-5), Some(0.1 + 0.2)];
        assert_eq!(
            line("0,4", values.into_iter().map(|value| value.map(shortest))),
            "0,4 1:1.0 3:4.63416e-05 4:0.30000000000000004\n"
        );
    }
}
