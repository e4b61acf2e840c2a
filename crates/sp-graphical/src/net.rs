//! A Bayes net or a Markov net: named variables over a factor graph, with its scores.

use foldhash::{HashSet, HashSetExt};
use sp_io::{Error, Result, quoted};
use sp_oracles::MAX_SCORE;
use sp_oracles::factor_graph::FactorGraph;
use sp_oracles::petgraph::algo::toposort;
use sp_oracles::petgraph::graph::DiGraph;

/// How far from 1 the sum of a row may be. Three thirds of two digits each are just within it.
const ROUNDING: f64 = 0.0101;
/// How many names an error lists.
const LISTED: usize = 40;

/// A discrete variable.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// Any text.
    pub name: String,
    /// Their positions are the variable's values.
    pub states: Vec<String>,
}

impl Variable {
    /// A variable with these states.
    pub fn new(
        name: impl Into<String>,
        states: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self { name: name.into(), states: states.into_iter().map(Into::into).collect() }
    }

    /// The position of a state. The error lists the known ones.
    pub fn state(&self, name: &str) -> Result<u32> {
        self.states.iter().position(|state| state == name).map(|at| at as u32).ok_or_else(|| {
            Error::new(format!("{} has no state {}", quoted(&self.name), quoted(name)))
                .with_help(format!("its states are {}", listed(&self.states)))
        })
    }

    pub(crate) fn check(&self) -> Result<()> {
        let name = || quoted(&self.name);
        match repeated(&self.states) {
            Some(state) => {
                Err(Error::new(format!("{} has the state {} twice", name(), quoted(state))))
            }
            None if self.states.is_empty() => Err(Error::new(format!("{} has no states", name()))),
            None => Ok(()),
        }
    }
}

/// A distribution over discrete variables, as a product of tables.
///
/// In a Bayes net, factor `v` is the table of variable `v`: its scope is the parents, then `v`.
#[derive(Debug, Clone, PartialEq)]
pub struct Net {
    variables: Vec<Variable>,
    graph: FactorGraph,
    scores: Vec<f64>,
    directed: Option<Directed>,
}

#[derive(Debug, Clone, PartialEq)]
struct Directed {
    /// Kept beside their logarithms, so that saving changes no digit.
    probabilities: Vec<f64>,
    parents_first: Vec<u32>,
}

impl Net {
    /// A Bayes net. A table holds a row of probabilities for each combination of the parents'
    /// states, the last parent varying fastest. A row within 1% of 1 is divided by its sum.
    pub fn bayes(
        variables: Vec<Variable>,
        parents: Vec<Vec<u32>>,
        mut tables: Vec<Vec<f64>>,
    ) -> Result<Self> {
        if parents.len() != variables.len() {
            return Err(Error::new("a Bayes net needs one list of parents for each variable"));
        }
        let families = (0..).zip(&parents).map(|(child, parents)| [parents, &[child][..]].concat());
        let graph = shape(&variables, families.collect(), &tables)?;
        for (variable, table) in variables.iter().zip(&mut tables) {
            table.chunks_mut(variable.states.len()).try_for_each(|row| normalise(variable, row))?;
        }
        let mut arcs = DiGraph::<(), ()>::new();
        let nodes = Vec::from_iter(variables.iter().map(|_| arcs.add_node(())));
        for (&child, parents) in nodes.iter().zip(&parents) {
            arcs.extend_with_edges(parents.iter().map(|&parent| (nodes[parent as usize], child)));
        }
        let order = toposort(&arcs, None).map_err(|cycle| {
            let name = quoted(&variables[cycle.node_id().index()].name);
            Error::new(format!("the arcs form a cycle through {name}"))
                .with_help("in a Bayes net no variable is its own ancestor: remove an arc")
        })?;
        let parents_first = order.iter().map(|node| node.index() as u32).collect();
        let probabilities = tables.concat();
        let scores = probabilities.iter().map(|probability| probability.ln()).collect();
        Ok(Self {
            variables,
            graph,
            scores,
            directed: Some(Directed { probabilities, parents_first }),
        })
    }

    /// A Markov net. Its tables hold logarithms, the last variable of a scope varying fastest.
    pub fn markov(
        variables: Vec<Variable>,
        scopes: Vec<Vec<u32>>,
        log_tables: Vec<Vec<f64>>,
    ) -> Result<Self> {
        let graph = shape(&variables, scopes, &log_tables)?;
        let scores = log_tables.concat();
        match scores
            .iter()
            .position(|&score| !(score.abs() <= MAX_SCORE || score == f64::NEG_INFINITY))
        {
            Some(part) => Err(sp_core::Error::NonFinite { part }.into()),
            None => Ok(Self { variables, graph, scores, directed: None }),
        }
    }

    /// The variables. Scopes and rows refer to them by position.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The position of a variable. The error lists the known ones.
    pub fn variable(&self, name: &str) -> Result<usize> {
        self.variables.iter().position(|variable| variable.name == name).ok_or_else(|| {
            let names = Vec::from_iter(self.variables.iter().map(|variable| &variable.name));
            Error::new(format!("the net has no variable {}", quoted(name)))
                .with_help(format!("its variables are {}", listed(&names)))
        })
    }

    /// Whether this is a Bayes net.
    pub fn is_bayes(&self) -> bool {
        self.directed.is_some()
    }

    /// A variable's parents; `None` in a Markov net.
    pub fn parents(&self, variable: usize) -> Option<&[u32]> {
        self.directed.as_ref().and_then(|_| Some(self.graph.scopes()[variable].split_last()?.1))
    }

    /// The variables, each after its parents; `None` in a Markov net.
    pub fn parents_first(&self) -> Option<&[u32]> {
        self.directed.as_ref().map(|directed| directed.parents_first.as_slice())
    }

    /// The scopes, and where each one's table lies among the parts.
    pub fn graph(&self) -> &FactorGraph {
        &self.graph
    }

    /// The natural logarithm of each table entry.
    pub fn scores(&self) -> &[f64] {
        &self.scores
    }

    /// The table entries themselves; `None` in a Markov net.
    pub fn probabilities(&self) -> Option<&[f64]> {
        self.directed.as_ref().map(|directed| directed.probabilities.as_slice())
    }
}

fn shape(
    variables: &[Variable],
    scopes: Vec<Vec<u32>>,
    tables: &[Vec<f64>],
) -> Result<FactorGraph> {
    variables.iter().try_for_each(Variable::check)?;
    if let Some(name) = repeated(variables.iter().map(|variable| &variable.name)) {
        return Err(Error::new(format!("two variables are named {}", quoted(name))));
    }
    if scopes.len() != tables.len() {
        return Err(Error::new(format!(
            "got {} tables for {} factors",
            tables.len(),
            scopes.len()
        )));
    }
    let graph =
        FactorGraph::new(variables.iter().map(|v| v.states.len() as u32).collect(), scopes)?;
    for (factor, table) in tables.iter().enumerate() {
        let (got, wanted) = (table.len(), graph.table(factor).len());
        if got != wanted {
            return Err(Error::new(format!("table {factor} has {got} entries, not {wanted}")));
        }
    }
    Ok(graph)
}

/// Divides a row of `variable`'s table by its sum, which may miss 1 only by rounding.
pub(crate) fn normalise(variable: &Variable, row: &mut [f64]) -> Result<()> {
    let (sum, name) = (row.iter().sum::<f64>(), || quoted(&variable.name));
    if let Some(entry) = row.iter().find(|entry| !entry.is_finite() || **entry < 0.0) {
        return Err(Error::new(format!("{} has a probability of {entry}", name())));
    }
    if (sum - 1.0).abs() > ROUNDING {
        return Err(Error::new(format!(
            "a row of probabilities of {} sums to {sum:.4}, not to 1",
            name()
        ))
        .with_help(
            "a row gives each state's probability for one combination of the parents' states",
        ));
    }
    // A row that was divided once stays as it is.
    if (sum - 1.0).abs() > f64::EPSILON * row.len() as f64 {
        row.iter_mut().for_each(|entry| *entry /= sum);
    }
    Ok(())
}

fn repeated<'a>(names: impl IntoIterator<Item = &'a String>) -> Option<&'a String> {
    let mut seen = HashSet::new();
    names.into_iter().find(|name| !seen.insert(*name))
}

/// The first few names, for an error.
pub(crate) fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let shown = Vec::from_iter(names.by_ref().take(LISTED).map(|name| quoted(name.as_ref())));
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
