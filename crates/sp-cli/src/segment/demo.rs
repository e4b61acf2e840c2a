use sp_io::{Output, Result};
use sp_tasks::Training;
use sp_tasks::segment::{Dataset, Mask, Scores, Segmenter, demo};

/// Sky, meadow and ball.
const SIGNS: [char; 3] = [' ', '.', '#'];
const FEATURE_STEPS: usize = 80;

pub fn demo(out: &mut Output) -> Result<()> {
    let (train, test) =
        (Dataset::new(demo::scenes(0..16))?.with_classes(demo::CLASSES)?, demo::scenes(16..24));
    writeln!(out, "Image segmentation: balls (#) in front of a sky and a meadow (.)")?;
    writeln!(out, "Training a structured SVM on {} generated pictures.\n", train.len())?;
    out.flush()?;
    let segmenter =
        Segmenter::builder().feature_steps(FEATURE_STEPS).fit(&train, Training::new())?;

    let mut scores = Scores::default();
    for (place, (picture, gold)) in test.iter().enumerate() {
        let mask = segmenter.segment(picture)?;
        scores.add(gold, &mask)?;
        if place == 0 {
            writeln!(out, "{:35}predicted", "right")?;
            sketch(gold).zip(sketch(&mask)).try_for_each(|(a, b)| writeln!(out, "|{a}| |{b}|"))?;
        }
    }
    writeln!(out, "\nOn {} pictures that it has not seen:", test.len())?;
    super::eval::print(out, &scores, demo::CLASSES.into_iter())?;
    writeln!(out, "\nWith your own pictures:")?;
    writeln!(out, "  sp segment train --images pictures --masks masks --model my.model")?;
    writeln!(
        out,
        "  sp segment predict new --model my.model --out new-masks --overlay new-overlays"
    )
}

/// A character is about twice as high as it is wide.
fn sketch(mask: &Mask) -> impl Iterator<Item = String> {
    let rows = mask.labels().chunks(mask.size().0).step_by(4);
    rows.map(|row| row.iter().step_by(2).map(|&label| SIGNS[usize::from(label)]).collect())
}
