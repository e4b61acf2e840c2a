use sp_io::{Output, Result};
use sp_tasks::Training;
use sp_tasks::tag::{Scores, Tagger, demo};

use super::eval::figures;
use crate::report;

const SHOWN_SENTENCES: usize = 2;

pub fn demo(out: &mut Output) -> Result<()> {
    let (train, test) = (demo::train(), demo::test());
    writeln!(out, "Sequence labelling: people, places and organisations")?;
    writeln!(out, "Training on {} model-labelled sentences.\n", train.len())?;
    out.flush()?;
    let tagger = Tagger::builder().fit(&train, Training::new())?;

    let mut scores = Scores::default();
    for (place, (sentence, labels)) in test.iter().zip(tagger.tag_all(&test)?).enumerate() {
        scores.add(&Vec::from_iter(sentence.labels()), &labels);
        if place < SHOWN_SENTENCES {
            let (mut above, mut below) = (String::new(), String::new());
            for (word, label) in (0..sentence.len()).flat_map(|k| sentence.cells(k)).zip(labels) {
                let width = word.len().max(label.len()) + 1;
                above += &format!("{word:width$}");
                below += &format!("{label:width$}");
            }
            writeln!(out, "{}\n{}\n", above.trim_end(), below.trim_end())?;
        }
    }
    writeln!(out, "On {} sentences that it has not seen:", test.len())?;
    report::figures(out, &figures(&scores), false)?;
    writeln!(out, "\nWith your own text:")?;
    writeln!(out, "  sp tag train train.conll --model my.model")?;
    writeln!(out, "  sp tag predict new.conll --model my.model")
}
