//! One label for each row, or a set of them.

use pyo3::prelude::*;
use rayon::prelude::*;
use sp_io::table::Case;
use sp_tasks::classify::{Classifier, Examples, Format, Pairs, Row};

use crate::error::{Result, invalid};
use crate::job::Runner;
use crate::matrix::Matrix;
use crate::model::Model;
use crate::options::{Options, choose};

const STRETCH: usize = 16_384;
const CASES: [(&str, Case); 2] = [("keep", Case::Keep), ("merge", Case::Merge)];
const PAIRS: [(&str, Pairs); 4] =
    [("auto", Pairs::Auto), ("all", Pairs::All), ("tree", Pairs::Tree), ("none", Pairs::None)];

/// The options that only classifiers have.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    /// `None` where each row has one label.
    pairs: Option<String>,
    scale: bool,
    weights: Option<Vec<f64>>,
    /// Of a data frame's columns.
    names: Vec<String>,
    numeric: Vec<String>,
    not_missing: Vec<String>,
    case: Option<String>,
}

#[pyfunction]
pub fn fit_classify(
    py: Python,
    rows: Matrix,
    labels: Vec<Vec<String>>,
    settings: Settings,
    options: Options,
) -> Result<Model> {
    let rows = rows.rows(py, 1)?.into_iter();
    let mut examples = match settings.pairs {
        Some(_) => Examples::label_sets(rows.zip(labels))?,
        None => Examples::classes(rows.zip(labels.into_iter().flatten()))?,
    };
    examples = examples.without_row_numbers(&settings.names, &settings.numeric)?;
    examples = settings.not_missing.into_iter().fold(examples, Examples::not_missing);
    if let Some(case) = &settings.case {
        examples = examples.case(choose("case", case, &CASES)?);
    }
    if let Some(weights) = settings.weights {
        examples = examples.weighted(weights)?;
    }
    let pairs = choose("pairs", settings.pairs.as_deref().unwrap_or("auto"), &PAIRS)?;
    let builder = Classifier::builder().scale(settings.scale).pairs(pairs);
    options.fit(py, |training, _| builder.fit(&examples, training))
}

#[pyfunction]
pub fn predict_classify<'m>(
    py: Python,
    model: &'m Model,
    rows: Matrix,
    runner: Runner,
) -> Result<Vec<Vec<&'m str>>> {
    let classifier = of_numbers(model)?;
    runner.map(py, &rows.rows(py, first_index(classifier))?, STRETCH, |rows| {
        classifier.predict_all(rows)
    })
}

#[pyfunction]
pub fn probabilities_classify(
    py: Python,
    model: &Model,
    rows: Matrix,
    runner: Runner,
) -> Result<Vec<Vec<f64>>> {
    by_label(py, of_numbers(model)?, rows, runner, Classifier::probabilities)
}

#[pyfunction]
pub fn margins_classify(
    py: Python,
    model: &Model,
    rows: Matrix,
    runner: Runner,
) -> Result<Vec<Vec<f64>>> {
    by_label(py, of_numbers(model)?, rows, runner, Classifier::margins)
}

fn by_label(
    py: Python,
    classifier: &Classifier,
    rows: Matrix,
    runner: Runner,
    ask: fn(&Classifier, &Row) -> sp_io::Result<Vec<f64>>,
) -> Result<Vec<Vec<f64>>> {
    // A margin takes a search for each label.
    let stretch = (STRETCH / classifier.labels().len()).max(256);
    runner.map(py, &rows.rows(py, first_index(classifier))?, stretch, |rows| {
        rows.par_iter().map(|row| ask(classifier, row)).collect()
    })
}

/// The columns that count, each label's slopes for them, and its intercept.
type Linear = (Vec<u32>, Vec<Vec<f64>>, Vec<f64>);

#[pyfunction]
pub fn coefficients_classify(model: &Model) -> Result<Linear> {
    let classifier = of_numbers(model)?;
    let (found, first) = (classifier.coefficients(), first_index(classifier));
    Ok((found.indices.iter().map(|index| index - first).collect(), found.slopes, found.intercepts))
}

/// The columns that a matrix needs, and whether training is known to have had no more. `None` for the
/// model of a table.
#[pyfunction]
pub fn width_classify(model: &Model) -> Option<(u64, bool)> {
    let classifier = of_numbers(model).ok()?;
    let used = classifier.coefficients().indices.into_iter().max();
    let last = classifier.indices().map(|[_, last]| last).max(used)?;
    let width = u64::from(last) + 1 - u64::from(first_index(classifier));
    Some((width, classifier.indices().is_some()))
}

/// The feature of column 0. As for scikit-learn, a LIBSVM file counts from 0 if it has that index.
fn first_index(classifier: &Classifier) -> u32 {
    u32::from(!classifier.counts_from_zero())
}

/// A table's features are its numbers and categories, in an order that an array does not have.
fn of_numbers(model: &Model) -> Result<&Classifier> {
    let fault =
        "this model was trained on a CSV table, so it reads tables: run `sp classify predict`";
    let classifier = model.classifier()?;
    if classifier.format() == Format::Libsvm { Ok(classifier) } else { Err(invalid(fault)) }
}
