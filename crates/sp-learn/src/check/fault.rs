use std::fmt;

/// What a [`Checker`](super::Checker) found wrong, with the case that shows it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Fault {
    /// Which promise is broken.
    pub kind: FaultKind,
    /// The example's index.
    pub example: usize,
    /// The weights that show it; none, if any do.
    pub weights: Vec<f64>,
    /// The outputs and numbers at odds.
    pub detail: String,
}

/// The promises of a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// A feature is out of range or not finite, or a difference of features is wrong.
    Features,
    /// A loss is negative, not finite, or lower than the gold's.
    Loss,
    /// An answer or a gold is not among the listed outputs.
    Infeasible,
    /// Another output scores higher than the prediction.
    Argmax,
    /// Another output has a higher score plus loss than the most violated one.
    LossAugmented,
    /// A completion disagrees with its gold, or is not the best that agrees.
    Completion,
    /// The likelihood differs from the sum over the listed outputs.
    Likelihood,
    /// The likelihood's gradient differs from finite differences.
    Gradient,
    /// The model returned an error.
    Failed,
}

impl Fault {
    pub(super) fn new(kind: FaultKind, example: usize, weights: &[f64], detail: String) -> Self {
        Self { kind, example, weights: weights.to_vec(), detail }
    }
}

impl FaultKind {
    fn help(self) -> &'static str {
        match self {
            Self::Features => "give every feature an index below `dim` and a finite value",
            Self::Loss => "a loss is a cost: never negative, and least for the gold",
            Self::Infeasible => "the oracle, the golds and the list must keep the same constraints",
            Self::Argmax => "maximise the weights' dot product with the joint features",
            Self::LossAugmented => "add to each output's score just what `loss` returns for it",
            Self::Completion => "maximise the score over the outputs that agree with the gold",
            Self::Likelihood => "return log Z less the gold's score",
            Self::Gradient => "add the expected features less the gold's",
            Self::Failed => "a model must answer for its examples under any weights",
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "example {}: {}", self.example, self.detail)?;
        if (1..=12).contains(&self.weights.len()) {
            write!(f, "\nweights: {:.4?}", self.weights)?;
        }
        write!(f, "\nhelp: {}", self.kind.help())
    }
}

// `main` and `unwrap` print errors with `Debug`.
impl fmt::Debug for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Fault {}
