//! Hands a function of the net's scores to `sp-learn`, which adds the penalty and runs L-BFGS.

use sp_core::{Example, LogLinear, Model, Progress, Quality, Result, Sink, Weights};
use sp_learn::{Crf, Fit, Job};

use super::terms::Terms;

/// The rows are split into at most so many pieces, for the threads to share.
const MAX_PIECES: usize = 12;
const LEAST_PIECE: usize = 128;

/// A summand of the objective. Given the scores, it adds its gradient and returns its value.
pub(super) type Piece<'a> = Box<dyn Fn(&[f64], &mut [f64]) -> Result<f64> + Sync + 'a>;

/// How many rows go into a piece. It does not depend on the threads, so neither do the sums.
pub(super) fn piece_length(rows: usize) -> usize {
    rows.div_ceil(MAX_PIECES).max(LEAST_PIECE)
}

pub(super) struct Trainer<'a> {
    pub crf: Crf,
    pub progress: &'a dyn Progress,
    /// Whether `progress` hears of the passes, or can only stop them.
    pub reports: bool,
}

struct OnlyStops<'a>(&'a dyn Progress);

impl Progress for OnlyStops<'_> {
    fn should_stop(&self) -> bool {
        self.0.should_stop()
    }
}

impl Trainer<'_> {
    pub(super) fn minimise<'a>(
        &self,
        terms: &'a Terms,
        pieces: Vec<Piece<'a>>,
        start: &[f64],
    ) -> Result<Fit> {
        let model = Sum { terms, pieces: pieces.len() as f64 };
        let examples: Vec<Example<Sum>> = pieces.into_iter().map(|piece| (piece, ())).collect();
        let progress = if self.reports { self.progress } else { &OnlyStops(self.progress) };
        self.crf.run(&Job::new(&model, &examples).warm_start(start).progress(progress))
    }

    /// The same penalty, with a looser fit and no report.
    pub(super) fn rough(&self) -> Self {
        let crf = self.crf.clone().relative_tolerance(1e-4).max_passes(40);
        Self { crf, progress: self.progress, reports: false }
    }
}

/// A piece holds its own rows, so there is nothing to predict: the output is `()`.
struct Sum<'a> {
    terms: &'a Terms,
    /// The learner takes the mean of its examples, and we want their sum.
    pieces: f64,
}

impl<'a> Model for Sum<'a> {
    type Input = Piece<'a>;
    type Output = ();
    type Gold = ();
    /// The last piece's gradient.
    type Workspace = Vec<f64>;

    fn dim(&self) -> usize {
        self.terms.dim()
    }

    fn joint_feature(&self, _: &Piece, (): &(), _: &mut impl Sink) {}

    fn loss(&self, _: &Piece, (): &(), (): &()) -> f64 {
        0.0
    }

    fn predict(&self, _: Weights, _: &Piece, _: &mut Vec<f64>, (): &mut ()) -> Result<Quality> {
        Ok(Quality::Exact)
    }

    fn is_slow(&self, _: &Piece) -> bool {
        true
    }
}

impl LogLinear for Sum<'_> {
    fn negative_log_likelihood(
        &self,
        weights: Weights,
        piece: &Piece,
        (): &(),
        gradient: &mut Vec<f64>,
    ) -> Result<(f64, Quality)> {
        let mut scores = Vec::from_iter((0..self.dim()).map(|feature| weights.get(feature)));
        self.terms.weights_to_scores(&mut scores);
        gradient.clear();
        gradient.resize(scores.len(), 0.0);
        let value = piece(&scores, gradient)?;
        self.terms.gradient_to_weights(gradient);
        Ok((self.pieces * value, Quality::Exact))
    }

    fn likelihood_gradient(&self, _: &Piece, gradient: &Vec<f64>, out: &mut impl Sink) {
        out.add_row(0, self.pieces, gradient);
    }
}
