//! The default answers under marks, on a structure whose required parts have no rivals.

use sp_core::{Error, Marginals, Mark, Quality, Result, Structure};

const ITEMS: usize = 3;

/// Any subset of the items, but never the first with the last.
struct Subset;

fn outputs() -> impl Iterator<Item = Vec<usize>> {
    let items = |bits: usize| Vec::from_iter((0..ITEMS).filter(|item| bits >> item & 1 == 1));
    (0..1 << ITEMS).filter(|bits| bits & 5 != 5).map(items)
}

/// `log Z` and the marginals over these outputs.
fn sum(outputs: &[Vec<usize>], scores: &[f64], expected: &mut [f64]) -> f64 {
    let top = outputs.iter().map(|y| Subset.score(scores, y)).fold(f64::MIN, f64::max);
    let mass = |y: &Vec<usize>| (Subset.score(scores, y) - top).exp();
    let total: f64 = outputs.iter().map(mass).sum();
    for (item, expected) in expected.iter_mut().enumerate() {
        *expected = outputs.iter().filter(|y| y.contains(&item)).map(mass).sum::<f64>() / total;
    }
    top + total.ln()
}

fn best(outputs: impl Iterator<Item = Vec<usize>>, scores: &[f64]) -> Vec<usize> {
    outputs.max_by(|a, b| Subset.score(scores, a).total_cmp(&Subset.score(scores, b))).unwrap()
}

impl Structure for Subset {
    type Output = Vec<usize>;
    type Workspace = ();

    fn num_parts(&self) -> usize {
        ITEMS
    }

    fn parts(&self, y: &Vec<usize>, mut visit: impl FnMut(usize, f64)) {
        y.iter().for_each(|&item| visit(item, 1.0));
    }

    fn maximize(&self, scores: &[f64], _: &mut (), y: &mut Vec<usize>) -> Result<Quality> {
        *y = best(outputs(), scores);
        Ok(Quality::Exact)
    }
}

impl Marginals for Subset {
    fn marginals(
        &self,
        scores: &[f64],
        _: &mut (),
        expected: &mut [f64],
    ) -> Result<(f64, Quality)> {
        Ok((sum(&Vec::from_iter(outputs()), scores, expected), Quality::Exact))
    }
}

#[test]
fn both_defaults_equal_brute_force_under_all_marks() {
    for scores in [[0.3, -0.2, 0.1], [-10.0, -10.5, -11.0], [-900.0, 2.0, 700.0]] {
        for code in 0..27 {
            let marks =
                [1, 3, 9].map(|unit| [Mark::Required, Mark::Free, Mark::Wrong][code / unit % 3]);
            let agrees = |y: &Vec<usize>| {
                let forbidden = |item| if y.contains(&item) { Mark::Wrong } else { Mark::Required };
                (0..ITEMS).all(|item| marks[item] != forbidden(item))
            };
            let (agreeing, mut y) = (Vec::from_iter(outputs().filter(agrees)), Vec::new());
            let (mut found, mut expected) = ([0.0; ITEMS], [0.0; ITEMS]);
            let summed = Subset.marginals_given(&marks, &mut { scores }, &mut (), &mut found);
            let searched = Subset.maximize_given(&marks, &mut { scores }, &mut (), &mut y);
            if agreeing.is_empty() {
                assert!(matches!(
                    (summed, searched),
                    (Err(Error::Infeasible), Err(Error::Infeasible))
                ));
                continue;
            }
            let log_z = sum(&agreeing, &scores, &mut expected);
            assert!((summed.unwrap().0 - log_z).abs() < 1e-8, "{marks:?} {scores:?}");
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-8), "{marks:?}");
            assert_eq!(
                (searched.unwrap(), y),
                (Quality::Exact, best(agreeing.into_iter(), &scores))
            );
        }
    }
}

/// A [`Subset`] whose marginals are off by this factor.
struct Rough(f64);

impl Structure for Rough {
    type Output = Vec<usize>;
    type Workspace = ();

    fn num_parts(&self) -> usize {
        ITEMS
    }

    fn parts(&self, y: &Vec<usize>, visit: impl FnMut(usize, f64)) {
        Subset.parts(y, visit);
    }

    fn maximize(&self, scores: &[f64], _: &mut (), y: &mut Vec<usize>) -> Result<Quality> {
        Subset.maximize(scores, &mut (), y)
    }
}

impl Marginals for Rough {
    fn marginals(
        &self,
        scores: &[f64],
        _: &mut (),
        expected: &mut [f64],
    ) -> Result<(f64, Quality)> {
        let answer = Subset.marginals(scores, &mut (), expected);
        expected.iter_mut().for_each(|expected| *expected *= self.0);
        answer
    }
}

#[test]
fn marginals_in_single_precision_will_do() {
    let marks = [Mark::Required, Mark::Wrong, Mark::Free];
    for factor in [1.0 - 1e-6, 1.0 + 1e-6] {
        let (mut scores, mut expected) = ([-2.0, 1.0, 3.0], [0.0; ITEMS]);
        let summed = Rough(factor).marginals_given(&marks, &mut scores, &mut (), &mut expected);
        assert!((summed.unwrap().0 + 2.0).abs() < 1e-9, "{factor}");
    }
}
