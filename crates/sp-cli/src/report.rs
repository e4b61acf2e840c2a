//! How results are printed.

use std::fmt::Display;

use sp_io::{Output, Result};

/// Names and values in two columns.
pub fn table(out: &mut Output, rows: &[(impl AsRef<str>, impl Display)]) -> Result<()> {
    let width = rows.iter().map(|(name, _)| name.as_ref().chars().count()).max().unwrap_or(0);
    rows.iter().try_for_each(|(name, value)| writeln!(out, "{:width$}  {value}", name.as_ref()))
}

/// Figures between 0 and 1: as they are in a JSON object, else as percentages in a table.
pub fn figures(out: &mut Output, figures: &[(&str, f64)], json: bool) -> Result<()> {
    if json {
        return writeln!(out, "{}", serde_json::Value::from_iter(figures.iter().copied()));
    }
    table(
        out,
        &Vec::from_iter(
            figures.iter().map(|(name, share)| (name, format!("{:6.2}%", 100.0 * share))),
        ),
    )
}

/// Named values: one JSON object, or a table.
pub fn facts(out: &mut Output, facts: &[(&str, serde_json::Value)], json: bool) -> Result<()> {
    if json {
        return writeln!(out, "{}", serde_json::Value::from_iter(facts.iter().cloned()));
    }
    table(out, &as_text(facts))
}

/// Named values, with six decimals at most.
pub fn as_text(facts: &[(&str, serde_json::Value)]) -> Vec<(String, String)> {
    let shown = |value: &serde_json::Value| match (value.as_f64(), value.as_str()) {
        (Some(number), _) => ((number * 1e6).round() / 1e6).to_string(),
        (_, Some(text)) => text.to_owned(),
        _ => value.to_string(),
    };
    facts.iter().map(|(name, value)| (name.to_string(), shown(value))).collect()
}
