//! Word alignment: what each group of features adds, and what the default options reach.

/// A data set, and the test AER that the default options must reach on it.
pub struct Set {
    pub name: &'static str,
    pub target_aer: f64,
}

pub const SETS: &[Set] = &[
    Set { name: "hansards", target_aer: 0.06 },
    Set { name: "xlwa-en-it", target_aer: 0.23 },
    Set { name: "xlwa-en-hu", target_aer: 0.34 },
];
