//! The JSON values of a problem.

use serde_json::Value;
use sp_io::{Error, Result, quoted};

use crate::custom::Features;

pub const WHOLE: &str = "a whole number from 0 up";
const VECTOR: &str = "a list of numbers, or an object of named numbers";

pub fn misfit(what: &str, value: &Value, expected: &str) -> Error {
    Error::new(format!("`{what}` cannot be {}", quoted(&value.to_string())))
        .with_help(format!("give {expected}"))
}

/// Arrays of floats are often written out as they are, so `2.0` will do.
pub fn whole<N: TryFrom<u64>>(value: &Value) -> Option<N> {
    let is_whole = |x: &f64| x.fract() == 0.0 && (0.0..1.8e19).contains(x);
    value.as_u64().or_else(|| value.as_f64().filter(is_whole).map(|x| x as u64))?.try_into().ok()
}

pub fn pair(value: &Value) -> Option<(usize, usize)> {
    let [first, second] = value.as_array()?.as_slice() else { return None };
    whole(first).zip(whole(second))
}

pub fn list<'a, I>(
    key: &str,
    value: &'a Value,
    expected: &str,
    item: impl Fn(&'a Value) -> Option<I>,
) -> Result<Vec<I>> {
    let items = value
        .as_array()
        .ok_or_else(|| misfit(key, value, &format!("a list, each item {expected}")))?;
    let read =
        |(at, value)| item(value).ok_or_else(|| misfit(&format!("{key}[{at}]"), value, expected));
    items.iter().enumerate().map(read).collect()
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or(value.as_bool().map(f64::from))
}

pub fn features(key: &str, value: &Value) -> Result<Features> {
    let vectors = list(key, value, VECTOR, |v| (v.is_array() || v.is_object()).then_some(v))?;
    let vectors = vectors.into_iter().enumerate();
    let features = if vectors.clone().any(|(_, vector)| vector.is_object()) {
        let all = vectors.map(|(at, vector)| named(key, at, vector));
        Features::named(all.collect::<Result<Vec<_>>>()?)
    } else {
        let all = vectors
            .map(|(at, vector)| list(&format!("{key}[{at}]"), vector, "a finite number", number));
        Features::dense(all.collect::<Result<Vec<_>>>()?)
    };
    features.map_err(|error| {
        let help = error.help().unwrap_or_default().to_owned();
        Error::new(format!("in `{key}`, {}", error.message())).with_help(help)
    })
}

fn named<'a>(key: &str, at: usize, vector: &'a Value) -> Result<Vec<(&'a str, f64)>> {
    let Some(entries) = vector.as_object() else {
        let refuse =
            || misfit(&format!("{key}[{at}]"), vector, "an object, as the other vectors are");
        return vector
            .as_array()
            .filter(|list| list.is_empty())
            .map(|_| Vec::new())
            .ok_or_else(refuse);
    };
    let entry = |(name, value): (&'a String, &Value)| {
        number(value).map(|number| (name.as_str(), number)).ok_or_else(|| {
            let (name, value) = (quoted(name), quoted(&value.to_string()));
            Error::new(format!("in `{key}[{at}]`, {name} cannot be {value}"))
                .with_help("give a finite number; write a category as \"colour=red\": 1")
        })
    };
    entries.iter().map(entry).collect()
}
