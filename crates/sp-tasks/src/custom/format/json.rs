//! The JSON values of a problem. They stay text until they are asked for, since a tree of them
//! would take a hundred times the memory of its line.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use sp_io::{Error, Result, quoted};

use crate::custom::Features;

pub(crate) const WHOLE: &str = "a whole number from 0 up";
const VECTOR: &str = "a list of numbers, or an object of named numbers";

/// The text of one valid value.
#[derive(Clone, Copy, Deserialize)]
#[serde(transparent)]
pub(crate) struct Json<'a>(#[serde(borrow)] pub &'a RawValue);

impl<'a> Json<'a> {
    fn text(self) -> &'a str {
        self.0.get()
    }

    fn parse<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.text()).ok()
    }

    pub(crate) fn is_null(self) -> bool {
        self.text() == "null"
    }

    pub(crate) fn is_string(self) -> bool {
        self.text().starts_with('"')
    }

    fn is_list(self) -> bool {
        self.text().starts_with('[')
    }

    fn is_object(self) -> bool {
        self.text().starts_with('{')
    }

    pub(crate) fn flag(self) -> Option<bool> {
        self.parse()
    }

    pub(crate) fn number(self) -> Option<f64> {
        self.text().parse().ok()
    }

    /// Arrays of floats are often written out as they are, so `2.0` will do.
    pub(crate) fn whole<N: TryFrom<u64>>(self) -> Option<N> {
        let is_whole = |x: &f64| x.fract() == 0.0 && (0.0..1.8e19).contains(x);
        let of_float = || self.number().filter(is_whole).map(|x| x as u64);
        self.text().parse().ok().or_else(of_float)?.try_into().ok()
    }

    pub(crate) fn pair(self) -> Option<(usize, usize)> {
        let [first, second]: [Self; 2] = self.parse()?;
        first.whole().zip(second.whole())
    }

    /// A string's contents, a boolean, or a number in the one spelling that `2` and `2.0` share.
    pub(crate) fn name(self) -> Option<String> {
        let text = self.text();
        match self.number() {
            _ if self.is_string() => self.parse(),
            _ if self.is_list() || self.is_object() => None,
            // Adding 0 takes the sign off a zero.
            Some(x) if text.contains(['.', 'e', 'E']) => {
                x.is_finite().then(|| (x + 0.0).to_string())
            }
            _ => Some(text.to_owned()),
        }
    }

    /// `what` says where the value stands.
    pub(crate) fn misfit(self, what: &str, expected: &str) -> Error {
        Error::new(format!("`{what}` cannot be {}", quoted(self.text())))
            .with_help(format!("give {expected}"))
    }

    /// `expected` says what `item` takes.
    pub(crate) fn list<I>(
        self,
        key: &str,
        expected: &str,
        mut item: impl FnMut(Self) -> Option<I>,
    ) -> Result<Vec<I>> {
        let items: Vec<Self> = self
            .parse()
            .ok_or_else(|| self.misfit(key, &format!("a list, each item {expected}")))?;
        let read = |(at, value): (usize, Self)| {
            item(value).ok_or_else(|| value.misfit(&format!("{key}[{at}]"), expected))
        };
        items.into_iter().enumerate().map(read).collect()
    }

    pub(crate) fn features(self, key: &str) -> Result<Features> {
        let vectors = self.list(key, VECTOR, |v| (v.is_list() || v.is_object()).then_some(v))?;
        // Vectors are read one at a time, and the first fault ends them.
        let (all, mut fault) = (vectors.iter().enumerate(), Ok(()));
        let features = if vectors.iter().any(|vector| vector.is_object()) {
            Features::named(
                all.map_while(|(at, v)| v.named(key, at).map_err(|e| fault = Err(e)).ok()),
            )
        } else {
            Features::dense(
                all.map_while(|(at, v)| v.dense(key, at).map_err(|e| fault = Err(e)).ok()),
            )
        };
        fault?;
        features.map_err(|error| {
            let placed = Error::new(format!("in `{key}`, {}", error.message()));
            error.help().into_iter().fold(placed, Error::with_help)
        })
    }

    fn feature(self) -> Option<f64> {
        self.number().or_else(|| self.text().parse::<bool>().ok().map(f64::from))
    }

    fn dense(self, key: &str, at: usize) -> Result<Vec<f64>> {
        let values: Vec<Self> = self.parse().unwrap_or_default();
        let read = |(place, value): (usize, Self)| {
            value.feature().ok_or_else(|| {
                let expected = match value.is_list() || value.is_object() {
                    true => "one flat list of vectors; for a grid of them, row by row",
                    false => "a finite number",
                };
                value.misfit(&format!("{key}[{at}][{place}]"), expected)
            })
        };
        values.into_iter().enumerate().map(read).collect()
    }

    fn named(self, key: &str, at: usize) -> Result<Vec<(String, f64)>> {
        let Some(entries) = self.parse::<BTreeMap<String, Self>>() else {
            let refuse =
                || self.misfit(&format!("{key}[{at}]"), "an object, as the other vectors are");
            return self.parse::<[f64; 0]>().map(|_| Vec::new()).ok_or_else(refuse);
        };
        let entry = |(name, value): (String, Self)| match value.feature() {
            Some(number) => Ok((name, number)),
            None => {
                let (name, value) = (quoted(&name), quoted(value.text()));
                Err(Error::new(format!("in `{key}[{at}]`, {name} cannot be {value}"))
                    .with_help("give a finite number; write a category as \"colour=red\": 1"))
            }
        };
        entries.into_iter().map(entry).collect()
    }
}
