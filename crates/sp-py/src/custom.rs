//! Users' own graphs, matchings and networks. Each comes as a dict, with its answer if it has one.

use std::borrow::Cow;
use std::collections::HashMap;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use rayon::prelude::*;
use sp_tasks::custom::{
    Decoding, Edges, Examples, Flow, Graph, Match, Neighbours, Predictor, PredictorBuilder, Task,
    UnknownRows,
};

use crate::error::Result;
use crate::job::Runner;
use crate::matrix::{Matrix, each};
use crate::model::{Model, Trained};
use crate::options::{Options, choose};

const STRETCH: usize = 256;
const EDGES: [(&str, Edges); 3] = [
    ("directed", Edges::Directed),
    ("symmetric", Edges::Symmetric),
    ("attractive", Edges::Attractive),
];

type Pairs = Vec<(usize, usize)>;
type Items<'py> = Vec<Bound<'py, PyAny>>;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct GraphParts<'py> {
    nodes: Matrix<'py>,
    /// With neither these nor a grid, the nodes are a chain.
    edges: Option<Pairs>,
    /// The height, the width, and whether diagonal cells are neighbours.
    grid: Option<(usize, usize, bool)>,
    edge_features: Option<Matrix<'py>>,
    answer: Option<Vec<Option<String>>>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct MatchParts<'py> {
    rows: usize,
    columns: usize,
    edges: Option<Pairs>,
    features: Matrix<'py>,
    answer: Option<(Pairs, Option<Unknown>)>,
}

#[derive(FromPyObject)]
enum Unknown {
    /// Whether all rows without a link are.
    Unlinked(bool),
    Rows(Vec<usize>),
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct FlowParts<'py> {
    source: usize,
    sink: usize,
    arcs: Pairs,
    capacities: Option<Vec<Option<u64>>>,
    amount: Option<u64>,
    features: Matrix<'py>,
    answer: Option<Vec<u64>>,
}

fn graph(item: Bound<PyAny>) -> Result<Graph> {
    let parts: GraphParts = item.extract()?;
    let nodes = parts.nodes.features()?;
    let graph = match (parts.edges, parts.grid) {
        (Some(edges), _) => Graph::new(nodes, &edges),
        (None, Some((height, width, diagonal))) => Graph::grid(
            width,
            height,
            if diagonal { Neighbours::Eight } else { Neighbours::Four },
            nodes,
        ),
        (None, None) => Graph::chain(nodes),
    }?;
    let edge_features = parts.edge_features.map(|matrix| matrix.features()).transpose()?;
    let graph = edge_features.into_iter().try_fold(graph, Graph::with_edge_features)?;
    Ok(parts.answer.into_iter().try_fold(graph, Graph::with_partial_labels)?)
}

fn matching(item: Bound<PyAny>) -> Result<Match> {
    let MatchParts { rows, columns, edges, features, answer } = item.extract()?;
    let problem = match edges {
        Some(edges) => Match::new(rows, columns, edges, features.features()?),
        None => Match::complete(rows, columns, features.features()?),
    }?;
    let Some((links, unknown)) = answer else { return Ok(problem) };
    let unknown = match unknown {
        None => return Ok(problem.with_links(links)?),
        Some(Unknown::Unlinked(true)) => UnknownRows::Unlinked,
        Some(Unknown::Unlinked(false)) => UnknownRows::Only(Vec::new()),
        Some(Unknown::Rows(rows)) => UnknownRows::Only(rows),
    };
    Ok(problem.with_partial_links(links, unknown)?)
}

fn flow(item: Bound<PyAny>) -> Result<Flow> {
    let parts: FlowParts = item.extract()?;
    let flow = Flow::new(parts.source, parts.sink, parts.arcs, parts.features.features()?)?;
    let flow = parts.capacities.into_iter().try_fold(flow, Flow::with_capacities)?;
    let flow = parts.amount.into_iter().try_fold(flow, Flow::with_amount)?;
    Ok(parts.answer.into_iter().try_fold(flow, Flow::with_flow)?)
}

fn fit<T: Task>(
    py: Python,
    builder: PredictorBuilder<T>,
    problems: Vec<T>,
    scale: bool,
    options: &Options,
) -> Result<Model>
where
    Trained: From<Predictor<T>>,
{
    options.fit(py, |training, _| builder.scale(scale).fit(&Examples::new(problems), training))
}

#[pyfunction]
pub fn fit_graph(
    py: Python,
    graphs: Items,
    edges: &str,
    literal_labels: bool,
    scale: bool,
    options: Options,
) -> Result<Model> {
    let builder =
        Predictor::builder().edges(choose("edges", edges, &EDGES)?).literal_labels(literal_labels);
    fit(py, builder, each(py, graphs, graph)?, scale, &options)
}

/// `task` is `match` or `flow`.
#[pyfunction]
pub fn fit_links(
    py: Python,
    task: &str,
    problems: Items,
    missed_price: f64,
    scale: bool,
    options: Options,
) -> Result<Model> {
    if task == "match" {
        let builder = Predictor::<Match>::builder().missed_price(missed_price);
        return fit(py, builder, each(py, problems, matching)?, scale, &options);
    }
    let builder = Predictor::<Flow>::builder().missed_price(missed_price);
    fit(py, builder, each(py, problems, flow)?, scale, &options)
}

/// How a model is asked.
#[derive(FromPyObject, Clone, Copy)]
#[pyo3(from_item_all)]
pub struct Asking {
    runner: Runner,
    allow_new_features: bool,
    fixed: bool,
}

impl Asking {
    fn of<T: Task + Clone>(self, predictor: &Predictor<T>) -> Cow<'_, Predictor<T>> {
        match self.allow_new_features {
            true => Cow::Owned(predictor.clone().allow_new_features(true)),
            false => Cow::Borrowed(predictor),
        }
    }

    fn decoding(self) -> Decoding {
        Decoding::default().fixed(self.fixed)
    }
}

/// Calls `$work` with the model's predictor, and the items as its kind of problem.
macro_rules! for_its_task {
    ($work:ident($py:ident, $model:ident, $items:ident, $ask:ident)) => {
        match &$model.0 {
            Trained::Match(own) => $work($py, &$ask.of(own), each($py, $items, matching)?, $ask),
            Trained::Flow(own) => $work($py, &$ask.of(own), each($py, $items, flow)?, $ask),
            _ => $work($py, &$ask.of($model.of_graphs()?), each($py, $items, graph)?, $ask),
        }
    };
}

#[pyfunction]
pub fn predict_custom(
    py: Python,
    model: &Model,
    problems: Items,
    asking: Asking,
) -> Result<Py<PyAny>> {
    fn predict<'py, T: Task<Answer: IntoPyObject<'py> + Send>>(
        py: Python<'py>,
        predictor: &Predictor<T>,
        problems: Vec<T>,
        asking: Asking,
    ) -> Result<Py<PyAny>> {
        let one = |problem: &T| Ok(predictor.decode(problem, asking.decoding())?.answer);
        let some = |some: &[T]| some.par_iter().map(one).collect::<Vec<_>>().into_iter().collect();
        Ok(asking.runner.map(py, &problems, STRETCH, some)?.into_py_any(py)?)
    }
    for_its_task!(predict(py, model, problems, asking))
}

/// Node by node, of each label.
#[pyfunction]
pub fn probabilities_graph(
    py: Python,
    model: &Model,
    graphs: Items,
    asking: Asking,
) -> Result<Vec<Vec<f64>>> {
    let (predictor, decoding) =
        (asking.of(model.of_graphs()?), asking.decoding().probabilities(true));
    let one = |graph: &Graph| Ok(predictor.decode(graph, decoding)?.probabilities);
    let graphs = each(py, graphs, graph)?;
    asking.runner.map(py, &graphs, STRETCH, |some| some.par_iter().map(one).collect())
}

#[pyfunction]
pub fn score_custom(
    py: Python,
    model: &Model,
    problems: Items,
    asking: Asking,
) -> Result<HashMap<&'static str, f64>> {
    fn score<T: Task>(
        py: Python,
        predictor: &Predictor<T>,
        problems: Vec<T>,
        asking: Asking,
    ) -> Result<HashMap<&'static str, f64>> {
        asking.runner.run(py, |_| {
            Ok(predictor.score(&Examples::new(problems))?.figures().into_iter().collect())
        })
    }
    for_its_task!(score(py, model, problems, asking))
}
