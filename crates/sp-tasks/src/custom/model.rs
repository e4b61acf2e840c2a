//! The one model of all three tasks: linear scores for the parts, and a price on each.

use std::borrow::Borrow;
use std::marker::PhantomData;
use std::ops::Range;

use sp_core::{Factored, Mark, PartFeatures, PartLoss, Sink, Structure, Weights};

use super::Edges;
use super::features::Rows;
use super::oracle::Solver;
use super::space::Space;

pub(super) type Linear<'a, S> = Factored<Scorer<'a, S>, Prices>;

pub(super) fn linear<S>(space: &Space) -> Linear<'_, S> {
    Factored::new(Scorer { space, solver: PhantomData }, Prices)
}

/// A problem that is ready to be solved. Each row has a part for each class; tables come last.
pub(super) struct Instance<S> {
    pub solver: S,
    pub rows: Rows,
    /// For each of a graph's tables, the place of its edge feature.
    pub tables: Vec<u32>,
}

impl<S: Solver> Instance<S> {
    pub(super) fn scores(&self, space: &Space, weights: &[f64]) -> Vec<f64> {
        let mut scores = vec![0.0; self.solver.num_parts()];
        linear(space).features.scores(Weights::new(weights), self, &mut scores);
        scores
    }
}

pub(super) struct Scorer<'a, S> {
    space: &'a Space,
    solver: PhantomData<S>,
}

impl<S: Solver> PartFeatures for Scorer<'_, S> {
    type Input = Instance<S>;
    type Structure = S;

    fn dim(&self) -> usize {
        self.space.tables().end
    }

    fn nonnegative(&self) -> Range<usize> {
        self.space.nonnegative()
    }

    fn structure<'a>(&'a self, x: &'a Instance<S>) -> &'a S {
        &x.solver
    }

    #[inline]
    fn features(&self, x: &Instance<S>, part: usize, out: &mut impl Sink) {
        let (space, classes) = (self.space, self.space.classes());
        let Some(entry) = part.checked_sub(x.rows.count() * classes) else {
            return x.rows.add(part / classes, part % classes * space.parts.width(), out);
        };
        if space.edges == Edges::Attractive {
            out.add(space.edge_weight(x.tables[entry] as usize, 0, 1), -1.0);
        } else {
            let place = x.tables[entry / (classes * classes)] as usize;
            out.add(space.edge_weight(place, entry / classes % classes, entry % classes), 1.0);
        }
    }

    fn is_slow(&self, x: &Instance<S>) -> bool {
        x.solver.is_slow() || x.rows.matrix.len() * self.space.classes() > 200_000
    }
}

/// A gold, with the loss `constant + Σ cost × amount` over an answer's parts.
pub(super) struct Priced<Y> {
    /// The feasible output that is nearest to the gold.
    pub nearest: Y,
    /// The parts past its end cost nothing.
    pub costs: Vec<f64>,
    pub constant: f64,
    /// The loss of getting none of the gold right.
    pub stake: f64,
    /// Set where part of the gold is unknown.
    pub marks: Option<Vec<Mark>>,
}

impl<Y> Borrow<Y> for Priced<Y> {
    fn borrow(&self) -> &Y {
        &self.nearest
    }
}

pub(super) struct Prices;

impl<S: Structure> PartLoss<S> for Prices {
    type Gold = Priced<S::Output>;

    fn add_costs(&self, _: &S, gold: &Self::Gold, scores: &mut [f64]) {
        scores.iter_mut().zip(&gold.costs).for_each(|(score, cost)| *score += cost);
    }

    fn loss(&self, structure: &S, gold: &Self::Gold, y: &S::Output) -> f64 {
        let mut sum = 0.0;
        structure.parts(y, |part, amount| sum += amount * gold.costs.get(part).unwrap_or(&0.0));
        (gold.constant + sum).max(0.0)
    }

    fn agreement<'a>(&self, gold: &'a Self::Gold) -> Option<&'a [Mark]> {
        gold.marks.as_deref()
    }

    fn has_unknowns(&self, gold: &Self::Gold) -> bool {
        gold.marks.is_some()
    }
}
