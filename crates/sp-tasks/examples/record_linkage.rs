//! Learns which records of two lists are the same person. No record is linked twice.

use sp_tasks::Result;
use sp_tasks::custom::{Examples, Features, Match, Predictor};
use sp_tasks::sp_learn::Ssvm;

/// A name and a year of birth.
type Record = (&'static str, i32);

fn compare(a: Record, b: Record) -> [(&'static str, f64); 3] {
    let shared =
        a.0.as_bytes().windows(2).filter(|&two| b.0.as_bytes().windows(2).any(|t| t == two));
    [
        ("shared letter pairs", shared.count() as f64 / a.0.len().max(b.0.len()) as f64),
        ("same initial", f64::from(a.0.chars().next() == b.0.chars().next())),
        ("years apart", f64::from((a.1 - b.1).abs().min(10))),
    ]
}

fn problem(left: &[Record], right: &[Record]) -> Result<Match> {
    let pairs = left.iter().flat_map(|&a| right.iter().map(move |&b| compare(a, b)));
    Match::complete(left.len(), right.len(), Features::named(pairs)?)
}

fn main() -> Result<()> {
    // The records are made up.
    let examples = Examples::new([
        problem(
            &[("Anna Berg", 1851), ("Jon Dahl", 1847), ("Ole Lund", 1860)],
            &[("John Dahl", 1848), ("Anna Berg", 1822), ("Anne Berg", 1851), ("Per Moe", 1860)],
        )?
        .with_links(vec![(0, 2), (1, 0)])?,
        problem(
            &[("Kari Holm", 1839), ("Nils Vik", 1855), ("Eva Strand", 1862)],
            &[
                ("Niels Vik", 1855),
                ("Karen Holm", 1841),
                ("Erik Sande", 1863),
                ("Eva Strand", 1830),
            ],
        )?
        .with_links(vec![(0, 1), (1, 0)])?,
    ]);
    let linker = Predictor::builder().fit(&examples, Ssvm::new().lambda(0.01))?;
    for (feature, weight) in linker.named_weights() {
        println!("{weight:7.2}  {feature}");
    }

    let census = [("Lars Haugen", 1844), ("Inga Bakke", 1858), ("Tor Lie", 1850)];
    let parish = [("Inger Bakke", 1858), ("Lars Haugen", 1811), ("Lars Hougen", 1845)];
    for (row, column) in linker.predict(&problem(&census, &parish)?)? {
        println!("{:?} is {:?}", census[row], parish[column]);
    }
    Ok(())
}
