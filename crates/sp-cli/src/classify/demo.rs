use sp_core::Silent;
use sp_io::{Output, Result};
use sp_learn::{Crf, Perceptron, Ssvm};
use sp_tasks::classify::{Classifier, Pairs, demo, read_examples};

use crate::report;

const DAYS: usize = 400;
const LAMBDA: f64 = 0.003;

pub fn demo(out: &mut Output) -> Result<()> {
    writeln!(
        out,
        "Classification, on {DAYS} generated days such as these:\n\n{}",
        demo::table(4, 0)
    )?;
    let builder = Classifier::builder();
    let crf = || Crf::new().lambda(LAMBDA);

    let train = read_examples(demo::travel(DAYS, 0))?;
    let test = train.read_alike(demo::travel(DAYS, 1))?;
    let accuracy = |classifier: Result<Classifier>| classifier?.score(&test).map(|s| s.accuracy());
    let figures = [
        ("naive Bayes", accuracy(builder.fit_naive_bayes(&train, &Silent))?),
        ("perceptron", accuracy(builder.fit(&train, Perceptron::new()))?),
        ("logistic regression", accuracy(builder.fit(&train, crf()))?),
        ("multiclass SVM", accuracy(builder.fit(&train, Ssvm::new().lambda(LAMBDA)))?),
    ];
    writeln!(out, "One label a row, `travel`. Right on {DAYS} other days:")?;
    report::figures(out, &figures, false)?;

    let train = read_examples(demo::gear(DAYS, 0))?;
    let test = train.read_alike(demo::gear(DAYS, 1))?;
    let accuracy =
        |pairs| builder.pairs(pairs).fit(&train, crf())?.score(&test).map(|s| s.accuracy());
    let figures = [
        ("independent labels", accuracy(Pairs::None)?),
        ("with pairs of labels", accuracy(Pairs::All)?),
    ];
    writeln!(out, "\nA set of labels a row, `gear`. Wholly right:")?;
    report::figures(out, &figures, false)?;

    writeln!(out, "\nWith your own table:")?;
    writeln!(out, "  sp classify train days.csv --label travel --model my.model")?;
    writeln!(out, "  sp classify predict new-days.csv --model my.model")
}
