//! Min-cost flow.

pub(crate) mod residual;
