//! Users' own matchings.

use foldhash::{HashMap, HashSet};
use serde_json::{Value, json};
use sp_core::Structure;
use sp_io::{Error, Result, counted};
use sp_oracles::matching::FertileMatching;

use super::builder::Settings;
use super::format::Object;
use super::metrics::{ByLabel, ExampleScore};
use super::model::{Instance, Priced};
use super::oracle::{Oracle, Purpose, Solver};
use super::space::Space;
use super::task::{FROM_ZERO, Parts, check_length, renumber};
use super::{Features, Task};
use crate::Training;
use crate::custom::{Examples, Predictor, PredictorBuilder};

type Pair = (usize, usize);

const OR_NEAREST: &str = "or pass --nearest-gold to train on the links that can be kept";

/// Rows to be linked to columns, each at most once, along candidate edges.
#[derive(Debug, Clone)]
pub struct Match {
    rows: usize,
    columns: usize,
    edges: Vec<Pair>,
    parts: Parts<Vec<Pair>>,
}

impl Match {
    /// `edges` are the (row, column) pairs that may be linked, and each has a feature vector.
    pub fn new(rows: usize, columns: usize, edges: Vec<Pair>, features: Features) -> Result<Self> {
        check_length("features", features.len(), edges.len(), "edge")?;
        let problem = Self { rows, columns, edges, parts: Parts::new("edge", features) };
        problem.check_range("edges", &problem.edges)?;
        let mut seen = HashSet::default();
        if let Some((row, column)) = problem.edges.iter().find(|&edge| !seen.insert(edge)) {
            return Err(Error::new(format!("`edges` has [{row}, {column}] twice"))
                .with_help("list each pair once, with all its features"));
        }
        Ok(problem)
    }

    /// Every pair may be linked. Their features come row by row.
    pub fn complete(rows: usize, columns: usize, features: Features) -> Result<Self> {
        if rows.checked_mul(columns) != Some(features.len()) {
            let found = counted(features.len(), "vector");
            return Err(Error::new(format!("`features` has {found} for {rows} × {columns} pairs"))
                .with_help("give one for each pair, row by row, or list the pairs in `edges`"));
        }
        let edges = (0..features.len()).map(|edge| (edge / columns, edge % columns)).collect();
        Ok(Self { rows, columns, edges, parts: Parts::new("edge", features) })
    }

    /// Adds the right answer.
    pub fn with_links(mut self, mut links: Vec<Pair>) -> Result<Self> {
        self.check_range("links", &links)?;
        links.sort_unstable();
        links.dedup();
        self.parts.gold = Some(links);
        Ok(self)
    }

    /// What a mistake on each edge costs, in place of 1.
    pub fn with_loss_weights(mut self, weights: Vec<f64>) -> Result<Self> {
        self.parts.set_loss_weights(weights).map(|()| self)
    }

    fn check_range(&self, key: &str, pairs: &[Pair]) -> Result<()> {
        let is_outside = |&(row, column): &Pair| row >= self.rows || column >= self.columns;
        let Some(at) = pairs.iter().position(is_outside) else { return Ok(()) };
        let ((row, column), rows, columns) =
            (pairs[at], counted(self.rows, "row"), counted(self.columns, "column"));
        Err(Error::new(format!("`{key}[{at}]` is [{row}, {column}], outside {rows} and {columns}"))
            .with_help(format!("write [row, column]; {FROM_ZERO}")))
    }

    fn numbers(&self) -> HashMap<Pair, usize> {
        self.edges.iter().copied().zip(0..).collect()
    }
}

fn check_feasible(links: &[Pair], edges: &HashMap<Pair, usize>) -> Result<()> {
    let mut taken = HashSet::default();
    for &(row, column) in links {
        if !edges.contains_key(&(row, column)) {
            return Err(Error::new(format!("the link [{row}, {column}] is not among the `edges`"))
                .with_help(format!("add it to them, {OR_NEAREST}")));
        }
        let ends = [("row", row), ("column", column)];
        if let Some((side, index)) = ends.into_iter().find(|&end| !taken.insert(end)) {
            return Err(Error::new(format!("{side} {index} has two links, and may have one"))
                .with_help(format!("write the problem for `sp flow`, {OR_NEAREST}")));
        }
    }
    Ok(())
}

impl Solver for FertileMatching {
    fn oracle(&self, _: &[f64]) -> Oracle {
        Oracle::Matching
    }

    fn is_slow(&self) -> bool {
        self.edges().len() >= 2000
    }
}

impl Task for Match {
    const NAME: &'static str = "match";
    const SAMPLE: &'static str = r#"{"rows": 2, "columns": 3, "edges": [[0,1],[1,2]], "features": [[0.5,1],[0.1,1]], "links": [[0,1]]}"#;
    /// The linked (row, column) pairs, in ascending order.
    type Answer = Vec<Pair>;

    const NEEDED: &'static [&'static str] = &["rows", "columns", "features"];
    const OPTIONAL: &'static [&'static str] = &["edges"];
    const ANSWER: &'static str = "links";
    type Gold = Vec<Pair>;
    type Solver = FertileMatching;

    fn train(
        builder: &PredictorBuilder<Self>,
        examples: &Examples<Self>,
        training: Training,
    ) -> Result<Predictor<Self>> {
        builder.train(examples, training)
    }

    fn parse(object: &Object) -> Result<Self> {
        let (rows, columns) =
            object.whole("rows")?.zip(object.whole("columns")?).unwrap_or_default();
        let features = object.features("features")?.unwrap_or_default();
        match object.pairs("edges")? {
            Some(edges) => Self::new(rows, columns, edges, features),
            None => Self::complete(rows, columns, features),
        }
    }

    fn parse_answer(object: &Object) -> Result<Option<Vec<Pair>>> {
        object.pairs("links")
    }

    fn to_json(links: &Vec<Pair>, _: &Space) -> Value {
        json!(links)
    }

    fn parts(&self) -> &Parts<Vec<Pair>> {
        &self.parts
    }

    fn weighted(self, loss_weights: Vec<f64>) -> Result<Self> {
        self.with_loss_weights(loss_weights)
    }

    fn answered(self, links: Vec<Pair>) -> Result<Self> {
        self.with_links(links)
    }

    fn compile(&self, space: &Space, _: Purpose) -> Result<Instance<FertileMatching>> {
        let (rows, row) = renumber(self.edges.iter().map(|edge| edge.0));
        let (columns, column) = renumber(self.edges.iter().map(|edge| edge.1));
        let edges = self.edges.iter().map(|edge| (row(edge.0), column(edge.1))).collect();
        let solver = FertileMatching::new(rows, columns, edges, 1)?;
        let rows = space.parts.encode(&self.parts.features, "features")?;
        Ok(Instance { solver, rows, tables: Vec::new() })
    }

    fn price(
        &self,
        links: &Vec<Pair>,
        solver: &FertileMatching,
        _: &Space,
        settings: &Settings,
    ) -> Result<Priced<Vec<u32>>> {
        let numbers = self.numbers();
        if !settings.nearest_gold {
            check_feasible(links, &numbers)?;
        }
        let mut kept = Vec::from_iter(links.iter().filter_map(|link| numbers.get(link).copied()));
        kept.sort_unstable();
        let mut costs = Vec::from_iter((0..self.edges.len()).map(|e| self.parts.loss_weight(e)));
        let (mut worth, mut stake) = (vec![-1.0; costs.len()], 0.0);
        for &edge in &kept {
            // A link that costs nothing to miss is still one.
            worth[edge] = costs[edge] + 1e-6;
            costs[edge] *= -settings.missed_price;
            stake -= costs[edge];
        }
        stake += settings.missed_price * (links.len() - kept.len()) as f64;
        Ok(Priced { nearest: solver.best(&worth)?, costs, constant: stake, stake, marks: None })
    }

    fn decode(&self, y: &Vec<u32>, _: &Space) -> Vec<Pair> {
        let mut links = Vec::from_iter(y.iter().map(|&edge| self.edges[edge as usize]));
        links.sort_unstable();
        links
    }

    fn compare(
        problem: Option<&Self>,
        gold: &Vec<Pair>,
        predicted: &Vec<Pair>,
        _: &mut ByLabel,
    ) -> Result<ExampleScore> {
        problem.map_or(Ok(()), |problem| problem.check_range("links", predicted))?;
        let weighted = problem.filter(|problem| problem.parts.loss_weights.is_some());
        let numbers = weighted.map(Self::numbers).unwrap_or_default();
        let weight = |link: &Pair| {
            weighted.zip(numbers.get(link)).map_or(1.0, |(own, &edge)| own.parts.loss_weight(edge))
        };
        let mut all = Vec::from_iter(gold.iter().chain(predicted));
        all.sort_unstable();
        all.dedup();
        let sides = [gold, predicted].map(HashSet::from_iter);
        let mut score = ExampleScore::default();
        for row in all.chunk_by(|a, b| a.0 == b.0) {
            let amounts =
                |link: &&Pair| sides.each_ref().map(|side| f64::from(side.contains(*link)));
            score.add_item(row.iter().map(|link| (amounts(link), weight(link))));
        }
        Ok(score)
    }
}
