use sp_io::{Output, Result};
use sp_tasks::Training;
use sp_tasks::align::draw::{Drawing, TEXT_LEGEND};
use sp_tasks::align::{Aligner, Link, Scores, demo};

use super::eval::figures;
use crate::progress::Bar;
use crate::report;

const DRAWN_PAIRS: usize = 2;

pub fn demo(out: &mut Output) -> Result<()> {
    let (train, test) = (demo::train(), demo::test());
    writeln!(out, "Word alignment, English to French")?;
    writeln!(
        out,
        "Training on {} pairs with model-labelled links, and a small corpus without.\n",
        train.pairs().len()
    )?;
    out.flush()?;
    let bar = Bar::new();
    let builder = Aligner::builder().corpus(demo::corpus()).corpus(demo::test_text());
    let aligner = builder.fit(&train, Training::new().progress(&bar))?;
    drop(bar);

    let mut scores = Scores::default();
    let examples = test.pairs().iter().zip(test.links().unwrap_or_default());
    for (place, ((pair, gold), scored)) in
        examples.zip(aligner.align_pairs(test.pairs())?).enumerate()
    {
        let links: Vec<Link> = scored.iter().map(|scored| scored.link).collect();
        scores.add(gold, &links);
        if place < DRAWN_PAIRS {
            writeln!(out, "{}", Drawing::new(pair, links).against(gold))?;
        }
    }
    writeln!(out, "{TEXT_LEGEND}\n\nOn {} pairs whose links it has not seen:", test.pairs().len())?;
    report::figures(out, &figures(&scores), false)?;
    writeln!(out, "\nWith your own text:")?;
    writeln!(
        out,
        "  sp align train gold.txt --links gold.links --corpus parallel.txt --model my.model"
    )?;
    writeln!(out, "  sp align predict parallel.txt --model my.model")
}
