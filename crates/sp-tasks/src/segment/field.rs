//! The oracle: a minimum cut for two classes, and otherwise α-expansion or TRW-S.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use sp_core::{Marginals, Quality, Result, Structure};
use sp_oracles::Propagation;
use sp_oracles::cut::{MinCut, MinCutWorkspace};
use sp_oracles::factor_graph::pairwise::{self, Pairwise, PairwiseWorkspace, Search};
use sp_oracles::layout::Layout;

use super::features::EDGE_FEATURES;

/// Of tree-reweighted belief propagation. The loopy kind settles on false certainties at the strong
/// couplings that masks call for.
const SWEEPS: usize = 8;

/// What two neighbours' labels cost, for each contrast and direction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Coupling {
    /// One cost for differing, which is never negative. The default for two classes.
    Potts,
    /// A cost for each class's border, which is never negative. The default for more classes.
    PerLabel,
    /// A score for each ordered pair of classes, such as sky above road. TRW-S solves it.
    Table,
}

impl Coupling {
    fn of_oracle(self) -> pairwise::Coupling {
        match self {
            Self::Potts => pairwise::Coupling::Potts,
            Self::PerLabel => pairwise::Coupling::PerLabel,
            Self::Table => pairwise::Coupling::Table,
        }
    }

    pub(super) fn table_size(self, classes: usize) -> usize {
        self.of_oracle().table_size(classes)
    }
}

/// How a field's labels are chosen. It is part of the model file's format.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Decoding {
    /// The labelling of highest score.
    #[default]
    Best,
    /// Each node's likeliest label, by the propagation that a CRF is trained with. Costs that
    /// suit those marginals are too high for the best labelling, which they smooth too much.
    Marginals,
}

/// It has the parts of a [`Pairwise`], whichever oracle answers.
pub(super) struct Field {
    pub pairwise: Pairwise,
    cut: Option<MinCut>,
}

#[derive(Default)]
pub(super) struct Workspace {
    pairwise: PairwiseWorkspace,
    cut: MinCutWorkspace,
    scores: Vec<f64>,
    expected: Vec<f64>,
    sides: Vec<bool>,
}

impl Field {
    pub(super) fn new(
        layout: Layout,
        classes: usize,
        coupling: Coupling,
        edges: Vec<f32>,
    ) -> Result<Self> {
        let propagation = Propagation::tree_reweighted().sweeps(SWEEPS).tolerance(1e-2);
        let cut = (classes == 2 && coupling == Coupling::Potts)
            .then(|| MinCut::new(layout.clone()).with_flow_reuse().with_propagation(propagation));
        let search = match coupling {
            Coupling::Table => Search::TreeReweighted { sweeps: 10 },
            _ => Search::Expansion { cycles: 2 },
        };
        let pairwise = Pairwise::new(layout, classes, coupling.of_oracle(), EDGE_FEATURES, edges)?;
        Ok(Self { pairwise: pairwise.with_search(search).with_propagation(propagation), cut })
    }

    pub(super) fn labels(&self, scores: &[f64], decoding: Decoding) -> Result<Vec<u16>> {
        if decoding == Decoding::Best {
            return self.best(scores);
        }
        let mut expected = vec![0.0; scores.len()];
        self.marginals(scores, &mut Workspace::default(), &mut expected)?;
        let nodes = &expected[..self.pairwise.tables().start];
        let classes = nodes.len() / self.pairwise.layout().num_nodes();
        Ok(nodes.chunks(classes).map(|node| first_best((0..).zip(node))).collect())
    }

    /// Rewrites `scores` as those of the cut, which leave out every node's score for class 0.
    fn scores_of_cut(&self, scores: &[f64], out: &mut Vec<f64>) {
        let (nodes, table) = scores.split_at(self.pairwise.tables().start);
        out.clear();
        out.extend(nodes.as_chunks().0.iter().map(|[first, second]| second - first));
        out.extend((0..self.pairwise.layout().num_edges()).map(|edge| {
            let features = &self.pairwise.edge_features(edge)[..EDGE_FEATURES];
            features
                .iter()
                .zip(&table[..EDGE_FEATURES])
                .map(|(&amount, score)| f64::from(amount) * score)
                .sum::<f64>()
        }));
    }
}

pub(super) fn first_best<T: PartialOrd + Copy>(scores: impl Iterator<Item = (u16, T)>) -> u16 {
    scores.reduce(|best, next| if next.1 > best.1 { next } else { best }).map_or(0, |best| best.0)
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

    fn maximize(
        &self,
        scores: &[f64],
        workspace: &mut Workspace,
        y: &mut Vec<u16>,
    ) -> Result<Quality> {
        let Some(cut) = &self.cut else {
            return self.pairwise.maximize(scores, &mut workspace.pairwise, y);
        };
        self.scores_of_cut(scores, &mut workspace.scores);
        let quality = cut.maximize(&workspace.scores, &mut workspace.cut, &mut workspace.sides)?;
        y.clear();
        y.extend(workspace.sides.iter().map(|&side| u16::from(side)));
        Ok(quality)
    }

    fn perturbed_parts(&self) -> Range<usize> {
        self.pairwise.perturbed_parts()
    }
}

impl Marginals for Field {
    fn marginals(
        &self,
        scores: &[f64],
        workspace: &mut Workspace,
        expected: &mut [f64],
    ) -> Result<(f64, Quality)> {
        let Some(cut) = &self.cut else {
            return self.pairwise.marginals(scores, &mut workspace.pairwise, expected);
        };
        self.scores_of_cut(scores, &mut workspace.scores);
        workspace.expected.resize(cut.num_parts(), 0.0);
        let (log_z, quality) =
            cut.marginals(&workspace.scores, &mut workspace.cut, &mut workspace.expected)?;
        let (ones, apart) = workspace.expected.split_at(cut.layout().num_nodes());
        let (nodes, table) = expected.split_at_mut(2 * ones.len());
        for (node, &one) in nodes.as_chunks_mut().0.iter_mut().zip(ones) {
            *node = [1.0 - one, one];
        }
        table.fill(0.0);
        for (edge, apart) in apart.iter().enumerate() {
            for (sum, &amount) in table.iter_mut().zip(self.pairwise.edge_features(edge)) {
                *sum += apart * f64::from(amount);
            }
        }
        Ok((log_z + scores[..nodes.len()].iter().step_by(2).sum::<f64>(), quality))
    }
}

#[cfg(test)]
mod tests {
    use sp_oracles::layout::Neighbours;

    use super::*;

    fn field(width: usize, height: usize) -> (Field, Vec<f64>) {
        let layout = Layout::grid(width, height, Neighbours::Eight).unwrap();
        let edges =
            (0..layout.num_edges() * EDGE_FEATURES).map(|k| (k * k % 7) as f32 / 20.0).collect();
        let field = Field::new(layout, 2, Coupling::Potts, edges).unwrap();
        let nodes = (0..2 * width * height).map(|k| 2.0 * (k as f64).powi(2).sin());
        (field, nodes.chain([-0.1, -0.5, 0.0, -0.3, -0.2, -0.4]).collect())
    }

    fn outputs(nodes: usize) -> impl Iterator<Item = Vec<u16>> {
        (0..1 << nodes).map(move |bits: u16| (0..nodes).map(|node| bits >> node & 1).collect())
    }

    #[test]
    fn the_cut_agrees_with_brute_force() {
        let (grid, scores) = field(3, 3);
        let best =
            outputs(9).max_by(|a, b| grid.score(&scores, a).total_cmp(&grid.score(&scores, b)));
        assert_eq!(grid.best(&scores).ok(), best);

        let (chain, scores) = field(5, 1);
        let mut expected = vec![0.0; scores.len()];
        let (log_z, _) =
            chain.marginals(&scores, &mut Workspace::default(), &mut expected).unwrap();
        for y in outputs(5) {
            let chance = (chain.score(&scores, &y) - log_z).exp();
            chain.parts(&y, |part, amount| expected[part] -= chance * amount);
        }
        assert!(expected.iter().all(|rest| rest.abs() < 1e-9), "{expected:?}");
    }
}
