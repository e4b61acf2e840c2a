//! At sizes where sums or searches are approximate, every learner gains from the structure.
//!
//! A part's one feature says, through noise, whether the gold has it. Without the structure, each
//! part would be decided by that feature alone.

use std::ops::Range;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use sp_core::{
    Example, Factored, Marginals, Mark, Marked, MissedAndWrong, Model, PartFeatures, Quality, Sink,
    Structure, Weights,
};
use sp_learn::SsvmSolver::{BatchSubgradient, CuttingPlane, FrankWolfe, OneSlack, Subgradient};
use sp_learn::{Crf, CrfSolver, Fit, Perceptron, Perturbed, Ssvm};
use sp_oracles::cut::MinCut;
use sp_oracles::factor_graph::pairwise::{Coupling, Pairwise};
use sp_oracles::factor_graph::{FactorGraph, Inference};
use sp_oracles::flow::{Amount, Capacity, Network, Paths};
use sp_oracles::layout::Layout;
use sp_oracles::matching::{FertileMatching, Matching};
use sp_oracles::petgraph::graph::DiGraph;

const LAMBDA: f64 = 0.1;
const NODES: usize = 90;
const SIDE: usize = 14;

type Random = Xoshiro256PlusPlus;

/// The first `observed` parts have a feature and a bias. The others share `tied` weights in turn.
struct Hints<S> {
    structure: S,
    observed: usize,
    tied: usize,
    /// Whether the tied weights are costs, never negative.
    are_costs: bool,
}

impl<S: Structure + Sync> PartFeatures for Hints<S> {
    type Input = Vec<f64>;
    type Structure = S;

    fn dim(&self) -> usize {
        2 + self.tied
    }

    fn nonnegative(&self) -> Range<usize> {
        if self.are_costs { 2..self.dim() } else { 0..0 }
    }

    fn structure<'a>(&'a self, _: &'a Vec<f64>) -> &'a S {
        &self.structure
    }

    fn features(&self, x: &Vec<f64>, part: usize, out: &mut impl Sink) {
        match part.checked_sub(self.observed) {
            None => out.add_row(0, 1.0, &[x[part], 1.0]),
            Some(tied) => out.add(2 + tied % self.tied, if self.are_costs { -1.0 } else { 1.0 }),
        }
    }
}

type Hinted<S> = Factored<Hints<S>, MissedAndWrong>;

struct Trial<S: Structure + Sync> {
    model: Hinted<S>,
    train: Vec<Example<Hinted<S>>>,
    test: Vec<Example<Hinted<S>>>,
    /// The share of the mistakes made without the structure that may remain.
    allowed: f64,
}

impl<S: Structure + Sync> Trial<S> {
    fn new(hints: Hints<S>, noise: f64, gold: impl Fn(&S, &mut Random) -> S::Output) -> Self {
        let (mut rng, structure) = (Random::seed_from_u64(1), &hints.structure);
        let mut example = || {
            let (gold, mut marks) =
                (gold(structure, &mut rng), vec![Mark::Free; structure.num_parts()]);
            marks[..hints.observed].fill(Mark::Wrong);
            let mut hint = || noise * (0..3).map(|_| rng.random_range(-1.0..1.0)).sum::<f64>();
            let mut x = Vec::from_iter((0..hints.observed).map(|_| hint() - 0.5));
            structure.parts(&gold, |part, _| {
                if part < hints.observed {
                    (x[part], marks[part]) = (x[part] + 1.0, Mark::Required);
                }
            });
            (x, Marked::new(structure, marks, gold).unwrap())
        };
        let [train, test] = [6, 8].map(|count| (0..count).map(|_| example()).collect());
        Self { model: Factored::new(hints, MissedAndWrong::default()), train, test, allowed: 0.2 }
    }

    fn mistakes(&self, weights: &[f64]) -> f64 {
        let (mut workspace, mut y) = Default::default();
        let mistakes = self.test.iter().map(|(x, gold)| {
            self.model.predict(Weights::new(weights), x, &mut workspace, &mut y).unwrap();
            self.model.loss(x, gold, &y)
        });
        mistakes.sum()
    }

    /// By the best threshold for the very examples that are scored, or by each node's best label.
    fn mistakes_without_structure(&self) -> f64 {
        let parts = self.test.iter().flat_map(|(x, gold)| x.iter().zip(gold.marks()));
        let mut parts = Vec::from_iter(parts.map(|(&hint, &mark)| (hint, mark == Mark::Required)));
        parts.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut mistakes = parts.iter().filter(|part| part.1).count() as f64;
        let mut fewest = mistakes;
        for (_, is_required) in parts {
            mistakes += if is_required { -1.0 } else { 1.0 };
            fewest = fewest.min(mistakes);
        }
        let mut untied = vec![0.0; self.model.dim()];
        untied[0] = 1.0;
        if self.model.features.tied > 0 { fewest.min(self.mistakes(&untied)) } else { fewest }
    }

    #[track_caller]
    fn expect_gain(&self, name: &str, fit: sp_core::Result<Fit>) {
        let share = self.mistakes(&fit.unwrap().weights) / self.mistakes_without_structure();
        assert!(share < self.allowed, "{name} keeps {share} of the mistakes");
    }

    fn learners_of_best_outputs(&self) {
        let Self { model, train, .. } = self;
        self.expect_gain("perceptron", Perceptron::new().fit(model, train));
        self.expect_gain("perturbed", Perturbed::new().lambda(LAMBDA).fit(model, train));
        for solver in [FrankWolfe, CuttingPlane, OneSlack, Subgradient, BatchSubgradient] {
            let ssvm = Ssvm::new().solver(solver).lambda(LAMBDA).max_passes(100);
            self.expect_gain(&solver.to_string(), ssvm.fit(model, train));
        }
    }
}

impl<S: Marginals + Sync> Trial<S> {
    fn all_learners(&self) {
        let (Self { model, train, .. }, structure) = (self, &self.model.features.structure);
        let (scores, mut expected) =
            (vec![0.0; structure.num_parts()], vec![0.0; structure.num_parts()]);
        let sum = structure.marginals(&scores, &mut Default::default(), &mut expected).unwrap();
        assert_eq!(sum.1, Quality::Heuristic, "at this size the sums should be approximate");
        for solver in [CrfSolver::Lbfgs, CrfSolver::Sgd] {
            let crf = Crf::new().solver(solver).lambda(LAMBDA).max_passes(20);
            self.expect_gain(&solver.to_string(), crf.fit(model, train));
        }
        self.learners_of_best_outputs();
    }
}

/// Node `n` is of the community `n % labels`, and four edges in five stay within one.
fn communities(labels: usize) -> Vec<(u32, u32)> {
    let (mut rng, mut edges) = (Random::seed_from_u64(2), Vec::new());
    while edges.len() < 4 * NODES {
        let (a, b) = (rng.random_range(0..NODES), rng.random_range(0..NODES));
        if a != b && (a % labels == b % labels || rng.random_bool(0.25 / (labels - 1) as f64)) {
            edges.push((a as u32, b as u32));
        }
    }
    edges
}

/// Each community gets another label.
fn labelling<T: From<u8>>(labels: usize, rng: &mut Random) -> Vec<T> {
    let shift = rng.random_range(0..labels);
    (0..NODES).map(|node| T::from(((node + shift) % labels) as u8)).collect()
}

fn field(coupling: Coupling) {
    let (layout, labels) = (Layout::from_edges(NODES, communities(3)).unwrap(), 3);
    let structure = Pairwise::new(layout, labels, coupling, 1, vec![1.0; 4 * NODES]).unwrap();
    let (tied, are_costs) = (coupling.table_size(labels), coupling != Coupling::Table);
    let hints = Hints { structure, observed: labels * NODES, tied, are_costs };
    Trial::new(hints, 0.6, |_, rng| labelling(labels, rng)).all_learners();
}

#[test]
fn potts_field() {
    field(Coupling::Potts);
}

#[test]
fn general_field() {
    field(Coupling::Table);
}

#[test]
fn cut() {
    let structure = MinCut::new(Layout::from_edges(NODES, communities(2)).unwrap());
    let hints = Hints { structure, observed: NODES, tied: 1, are_costs: true };
    let sides = |rng: &mut Random| labelling::<u8>(2, rng).iter().map(|&side| side == 1).collect();
    Trial { allowed: 0.55, ..Trial::new(hints, 0.6, |_, rng| sides(rng)) }.all_learners();
}

#[test]
fn factor_graph() {
    let nodes = (0..NODES as u32).map(|node| vec![node]);
    let scopes = nodes.chain(communities(3).into_iter().map(|(a, b)| vec![a, b])).collect();
    let structure = Inference::new(FactorGraph::new(vec![3; NODES], scopes).unwrap(), 1 << 20);
    let hints = Hints { structure, observed: 3 * NODES, tied: 9, are_costs: false };
    let mut trial = Trial { allowed: 0.3, ..Trial::new(hints, 0.6, |_, rng| labelling(3, rng)) };
    // Its oracles are the slowest.
    trial.train.truncate(2);
    trial.all_learners();
}

/// The first `observed` parts are the links, of which the gold takes as many as it can.
fn links<S: Structure + Sync>(structure: S, observed: usize) -> Trial<S> {
    let tied = usize::from(observed < structure.num_parts());
    let hints = Hints { structure, observed, tied, are_costs: true };
    let trial = Trial::new(hints, 0.33, |structure, rng| {
        let mut scores = vec![0.0; structure.num_parts()];
        scores[..observed].iter_mut().for_each(|score| *score = rng.random_range(1.0..2.0));
        structure.best(&scores).unwrap()
    });
    Trial { allowed: 0.35, ..trial }
}

fn all_pairs() -> Vec<(u32, u32)> {
    (0..SIDE * SIDE).map(|edge| ((edge / SIDE) as u32, (edge % SIDE) as u32)).collect()
}

#[test]
fn matching() {
    links(Matching::new(SIDE, SIDE).unwrap(), SIDE * SIDE).all_learners();
}

#[test]
fn perfect_matching() {
    links(Matching::perfect(SIDE, SIDE).unwrap(), SIDE * SIDE).all_learners();
}

#[test]
fn fertile_matching() {
    links(FertileMatching::new(SIDE, SIDE, all_pairs(), 2).unwrap(), SIDE * SIDE).all_learners();
}

/// Each of three frames has the same number of items, and any may lead to any of the next.
#[test]
fn paths() {
    let frame = |first: u32| {
        all_pairs().into_iter().map(move |(a, b)| (first + a, first + SIDE as u32 + b))
    };
    let steps = Vec::from_iter([0, SIDE as u32].into_iter().flat_map(frame));
    links(Paths::new(3 * SIDE, steps).unwrap(), 2 * SIDE * SIDE).all_learners();
}

#[test]
fn flow() {
    let (side, source, sink) = (SIDE as u32, 2 * SIDE as u32, 2 * SIDE as u32 + 1);
    let mut middle = Vec::from_iter(all_pairs().into_iter().map(|(a, b)| (a, side + b)));
    middle.shuffle(&mut Random::seed_from_u64(3));
    let ends = (0..side).flat_map(|item| [(source, item), (side + item, sink)]);
    let graph: DiGraph<(), ()> = DiGraph::from_edges(middle.into_iter().chain(ends));
    let network =
        Network::new(&graph, source.into(), sink.into(), Amount::Free, |_| Capacity::AtMost(1));
    links(network.unwrap(), SIDE * SIDE).learners_of_best_outputs();
}
