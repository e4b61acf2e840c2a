//! A graph's structure, which takes the best oracle that its shape and its scores allow.

use std::ops::Range;
use std::sync::OnceLock;

use sp_core::{Marginals, Quality, Structure};
use sp_io::{Error, Result};
use sp_oracles::Propagation;
use sp_oracles::cut::{MinCut, MinCutWorkspace};
use sp_oracles::factor_graph::pairwise::{Coupling, Pairwise, PairwiseWorkspace};
use sp_oracles::factor_graph::{Inference, InferenceWorkspace};
use sp_oracles::layout::Layout;

use crate::custom::features::Rows;
use crate::custom::oracle::{Oracle, Purpose, Solver};
use crate::custom::space::Space;
use crate::custom::{Edges, MAX_NUMBERS};

/// The entries that a junction tree may have beyond a multiple of the graph's own tables.
const TRAINING_BUDGET: u64 = 1 << 17;
const PREDICTION_BUDGET: u64 = 1 << 22;

pub(crate) struct Field {
    pub(super) pairwise: Pairwise,
    pub(super) coupling: Coupling,
    pub(super) budget: u64,
    junction_tree: OnceLock<Option<Inference>>,
}

#[derive(Default)]
pub(crate) struct Workspace {
    pairwise: PairwiseWorkspace,
    cut: MinCutWorkspace,
    sides: Vec<bool>,
    tree: InferenceWorkspace,
    states: Vec<u32>,
    /// Of the parts of the cut or of the junction tree.
    scores: Vec<f64>,
    expected: Vec<f64>,
}

impl Field {
    /// The graph gets a table for each edge feature that it uses. Returns their places too.
    pub(crate) fn new(
        layout: &Layout,
        edges: &Rows,
        space: &Space,
        purpose: Purpose,
    ) -> Result<(Self, Vec<u32>)> {
        let rare = edges.entries.iter().map(|entry| entry.0);
        let mut places = Vec::from_iter((0..edges.dense as u32).chain(rare));
        places.sort_unstable();
        places.dedup();
        let (nodes, labels, width) = (layout.num_nodes(), space.labels.len(), places.len());
        if (nodes.max(edges.count()) * labels).max(edges.count().saturating_mul(width))
            > MAX_NUMBERS
        {
            let count = edges.count();
            return Err(Error::new(format!(
                "{nodes} nodes, {count} edges, {labels} labels and {width} edge features are too many"
            ))
            .with_help("split the graph, or use fewer labels or edge features"));
        }
        let mut features = vec![0.0; edges.count() * width];
        for (edge, row) in features.chunks_exact_mut(width.max(1)).enumerate() {
            row[..edges.dense].copy_from_slice(edges.common(edge));
            for &(place, value) in edges.rare(edge) {
                row[places.partition_point(|&other| other < place)] = value;
            }
        }
        let coupling =
            if space.edges == Edges::Attractive { Coupling::Potts } else { Coupling::Table };
        let (budget, propagation) = match purpose {
            Purpose::Prediction => (PREDICTION_BUDGET, Propagation::loopy().damping(0.3)),
            // Its `log Z` bounds the true one, so the gold must hold its own against every labelling.
            // Loopy beliefs settle near the gold, and fit edges so strong that one label on all
            // nodes scores highest.
            Purpose::Training { .. } => {
                (TRAINING_BUDGET, Propagation::tree_reweighted().sweeps(30).tolerance(1e-3))
            }
        };
        let pairwise = Pairwise::new(layout.clone(), labels, coupling, width, features)?;
        let pairwise = pairwise.with_propagation(propagation);
        Ok((Self { pairwise, coupling, budget, junction_tree: OnceLock::new() }, places))
    }

    /// `None` where there is no cycle, or it would cost too much.
    fn junction_tree(&self) -> Option<&Inference> {
        let is_forest = self.pairwise.layout().is_forest();
        self.junction_tree.get_or_init(|| (!is_forest).then(|| self.triangulate())?).as_ref()
    }

    /// For a cut, it leaves that one's scores in `reduced`.
    fn choose(&self, scores: &[f64], reduced: &mut Vec<f64>) -> Oracle {
        if self.pairwise.layout().is_forest() {
            Oracle::Tree
        } else if self.pairwise.labels() == 2 && self.cut_scores(scores, reduced) {
            Oracle::MinCut
        } else if self.junction_tree().is_some() {
            Oracle::JunctionTree
        } else if self.coupling == Coupling::Potts {
            Oracle::Expansion
        } else {
            Oracle::TreeReweighted
        }
    }
}

impl Structure for Field {
    type Output = Vec<u16>;
    type Workspace = Workspace;

    fn num_parts(&self) -> usize {
        self.pairwise.num_parts()
    }

    fn parts(&self, y: &Vec<u16>, visit: impl FnMut(usize, f64)) {
        self.pairwise.parts(y, visit);
    }

    fn perturbed_parts(&self) -> Range<usize> {
        self.pairwise.perturbed_parts()
    }

    fn maximize(
        &self,
        scores: &[f64],
        work: &mut Workspace,
        y: &mut Vec<u16>,
    ) -> sp_core::Result<Quality> {
        y.clear();
        if self.choose(scores, &mut work.scores) == Oracle::MinCut {
            let cut = MinCut::new(self.pairwise.layout().clone());
            let quality = cut.maximize(&work.scores, &mut work.cut, &mut work.sides)?;
            y.extend(work.sides.iter().map(|&side| u16::from(side)));
            return Ok(quality);
        }
        let Some(tree) = self.junction_tree() else {
            return self.pairwise.maximize(scores, &mut work.pairwise, y);
        };
        self.factor_scores(scores, &mut work.scores);
        let quality = tree.maximize(&work.scores, &mut work.tree, &mut work.states)?;
        y.extend(work.states.iter().map(|&state| state as u16));
        Ok(quality)
    }
}

impl Marginals for Field {
    fn marginals(
        &self,
        scores: &[f64],
        work: &mut Workspace,
        expected: &mut [f64],
    ) -> sp_core::Result<(f64, Quality)> {
        let Some(tree) = self.junction_tree() else {
            return self.pairwise.marginals(scores, &mut work.pairwise, expected);
        };
        self.factor_scores(scores, &mut work.scores);
        work.expected.resize(work.scores.len(), 0.0);
        let answer = tree.marginals(&work.scores, &mut work.tree, &mut work.expected)?;
        self.tie_factors(&work.expected, expected);
        Ok(answer)
    }
}

impl Solver for Field {
    const SUMS_BY_SWEEPS: bool = true;

    fn oracle(&self, scores: &[f64]) -> Oracle {
        self.choose(scores, &mut Vec::new())
    }

    fn is_slow(&self) -> bool {
        let layout = self.pairwise.layout();
        layout.num_edges() * self.pairwise.labels() >= if layout.is_forest() { 5000 } else { 400 }
    }

    fn rough_sums(&self) -> Option<&'static str> {
        let is_exact = self.pairwise.layout().is_forest() || self.junction_tree().is_some();
        (!is_exact).then_some("tree-reweighted belief propagation")
    }
}
