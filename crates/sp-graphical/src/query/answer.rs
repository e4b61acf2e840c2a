//! What a query returns.

use std::fmt;

/// A result, and how it was reached.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Answer<T> {
    /// The result.
    pub value: T,
    /// Only the junction tree is exact.
    pub method: Method,
    /// The bytes that the junction tree took, or would have taken. It saturates.
    pub memory: u64,
}

impl<T> Answer<T> {
    /// Whether the result is exact, up to rounding.
    pub fn is_exact(&self) -> bool {
        self.method == Method::JunctionTree
    }

    /// For an approximate result, a sentence that says so and why.
    pub fn caveat(&self) -> Option<String> {
        let (method, reason) = (self.method, too_large(self.memory));
        (!self.is_exact()).then(|| format!("the answer is approximate, by {method}: {reason}"))
    }

    /// The same answer with another form of its value.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Answer<U> {
        Answer { value: change(self.value), method: self.method, memory: self.memory }
    }
}

pub(super) fn too_large(memory: u64) -> String {
    let size = bytesize::ByteSize(memory).display().si();
    let over = if memory == u64::MAX { "over " } else { "" };
    format!("exact inference needs {over}{size}, which is more than --max-memory allows")
}

/// A method of inference.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Exact.
    JunctionTree,
    /// Loopy belief propagation, with Bethe's estimate of log Z.
    Propagation,
    /// Gibbs sampling.
    Gibbs,
    /// Shares among independent draws.
    Sampling,
    /// A good assignment, and a bound on the best.
    DualDecomposition,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::JunctionTree => "junction tree",
            Self::Propagation => "belief propagation",
            Self::Gibbs => "Gibbs sampling",
            Self::Sampling => "independent sampling",
            Self::DualDecomposition => "dual decomposition",
        })
    }
}

/// What happens when exact inference does not fit the memory.
///
/// The first two differ only for marginals. Under both, log Z comes from belief propagation, the
/// best assignment from dual decomposition, and joint marginals and samples from Gibbs sampling.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fallback {
    /// Marginals by belief propagation.
    #[default]
    Propagation,
    /// Marginals as shares among the draws of [`Query::sample`](super::Query::sample).
    Gibbs,
    /// An error that gives the size.
    Refuse,
}

/// The most probable explanation.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// A state for each variable, the observed ones included.
    pub assignment: Vec<u32>,
    /// The natural logarithm of the product of its table entries.
    pub log_score: f64,
    /// No assignment scores higher. In an exact answer this equals `log_score`.
    pub upper_bound: f64,
}
