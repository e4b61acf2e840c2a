//! A measured figure, with the range that it must lie in and what others measured.

use std::fmt;
use std::ops::RangeInclusive;

use serde_json::{Value, json};

#[derive(Clone, Copy)]
pub enum Unit {
    /// Between 0 and 1, shown in per cent.
    Fraction,
    Seconds,
    Bytes,
    Ratio,
    /// For errors of rounding.
    Scientific,
    /// A plain number, with so many digits after the point.
    Decimals(usize),
}

impl Unit {
    fn show(self, value: f64) -> String {
        match self {
            Self::Fraction => format!("{:.2}%", 100.0 * value),
            Self::Seconds if value < 1e-3 => format!("{:.1} µs", 1e6 * value),
            Self::Seconds if value < 1.0 => format!("{:.1} ms", 1e3 * value),
            Self::Seconds => format!("{value:.1} s"),
            Self::Bytes => format!("{:.0} MB", value / 1e6),
            Self::Ratio => format!("{value:.2}×"),
            Self::Scientific => format!("{value:.0e}"),
            Self::Decimals(digits) => format!("{value:.digits$}"),
        }
    }

    /// A figure in this unit, with no range yet.
    pub fn of(self, value: f64) -> Figure {
        Figure { value, unit: self, range: f64::NEG_INFINITY..=f64::INFINITY, others: Vec::new() }
    }
}

#[derive(Clone)]
pub struct Figure {
    pub value: f64,
    unit: Unit,
    range: RangeInclusive<f64>,
    /// Values from elsewhere, each with its source.
    others: Vec<(f64, &'static str)>,
}

impl Figure {
    pub fn within(self, range: RangeInclusive<f64>) -> Self {
        Self { range, ..self }
    }

    pub fn at_most(self, limit: f64) -> Self {
        self.within(f64::NEG_INFINITY..=limit)
    }

    pub fn at_least(self, limit: f64) -> Self {
        self.within(limit..=f64::INFINITY)
    }

    /// Within `share` of the positive `target`, on either side.
    pub fn near(self, target: f64, share: f64) -> Self {
        self.within(target * (1.0 - share)..=target * (1.0 + share))
    }

    /// Puts a published value or a peer's beside this one.
    pub fn beside(mut self, value: f64, source: &'static str) -> Self {
        self.others.push((value, source));
        self
    }

    /// NaN lies in no range, not even the unbounded one.
    pub(super) fn missed(&self) -> bool {
        !self.range.contains(&self.value)
    }

    pub(super) fn shown(&self) -> String {
        self.unit.show(self.value)
    }

    /// The range and the others' values, for people to read.
    pub(super) fn remarks(&self) -> String {
        let show = |bound: &f64| bound.is_finite().then(|| self.unit.show(*bound));
        let range = match (show(self.range.start()), show(self.range.end())) {
            (None, None) => None,
            (Some(low), None) => Some(format!("≥ {low}")),
            (None, Some(high)) => Some(format!("≤ {high}")),
            (Some(low), Some(high)) => Some(format!("{low} to {high}")),
        };
        let other = |(value, source): &(f64, &str)| format!("{source}: {}", self.unit.show(*value));
        Vec::from_iter(range.into_iter().chain(self.others.iter().map(other))).join("; ")
    }

    /// An open end of the range is `null`.
    pub(super) fn to_json(&self) -> Value {
        let other = |(value, source): &(f64, &str)| json!({ "value": value, "source": source });
        json!({
            "value": self.value,
            "range": [self.range.start(), self.range.end()],
            "missed": self.missed(),
            "beside": Value::from_iter(self.others.iter().map(other)),
        })
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown())?;
        let remarks = self.remarks();
        if !remarks.is_empty() {
            write!(f, " ({remarks})")?;
        }
        f.write_str(if self.missed() { " MISSED" } else { "" })
    }
}
