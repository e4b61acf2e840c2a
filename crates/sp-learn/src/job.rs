use sp_core::{Error, Example, Model, Progress, Result, Silent};

/// What a learner works on: a model, its examples, and who watches.
pub struct Job<'a, M: Model> {
    pub(crate) model: &'a M,
    pub(crate) examples: Vec<&'a Example<M>>,
    pub(crate) progress: &'a dyn Progress,
}

impl<'a, M: Model> Job<'a, M> {
    /// The examples are only borrowed, so that the folds of a cross-validation can share them.
    pub fn new(model: &'a M, examples: impl IntoIterator<Item = &'a Example<M>>) -> Self {
        Self { model, examples: examples.into_iter().collect(), progress: &Silent }
    }

    /// Reports each pass to `progress`.
    pub fn progress(self, progress: &'a dyn Progress) -> Self {
        Self { progress, ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let (dim, nonnegative) = (self.model.dim(), self.model.nonnegative());
        let fault = if self.examples.is_empty() {
            "there are no examples to train on".to_owned()
        } else if u32::try_from(dim).is_err() {
            format!("the model has {dim} weights, and the limit is {}", u32::MAX)
        } else if nonnegative.start > nonnegative.end || nonnegative.end > dim {
            format!("the non-negative weights {nonnegative:?} are not among the model's {dim}")
        } else {
            return Ok(());
        };
        Err(Error::Invalid(fault))
    }
}

/// Refuses an option that is not a finite number above zero.
pub(crate) fn positive(name: &str, value: f64) -> Result<f64> {
    if value.is_finite() && value > 0.0 {
        Ok(value)
    } else {
        Err(Error::Invalid(format!("{name} must be a positive number, not {value}")))
    }
}
