//! Feature vectors as users give them, and as the learners get them.

mod encoder;
mod rows;
mod survey;

use foldhash::HashMap;
use sp_io::{Error, Result, counted, quoted};

pub use self::encoder::{Column, Encoder};
pub use self::rows::Rows;
pub use self::survey::Treatment;

/// Beyond this, single precision would overflow.
const MAX_VALUE: f64 = 1e30;

/// A feature vector for each edge, arc or node of one problem. Values are finite, and at most 10³⁰
/// in magnitude.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Features {
    len: usize,
    /// The length of a dense vector, or the number of names.
    width: usize,
    values: Vec<f64>,
    named: Option<Named>,
}

#[derive(Debug, Clone, Default, PartialEq)]
struct Named {
    names: Vec<String>,
    /// For each value.
    ids: Vec<u32>,
    /// Where each vector starts, and the last one ends.
    starts: Vec<usize>,
}

impl Features {
    /// Lists of numbers, all of one length.
    pub fn dense(vectors: impl IntoIterator<Item = impl AsRef<[f64]>>) -> Result<Self> {
        let mut all = Self::default();
        for vector in vectors {
            let (vector, Self { len, width, .. }) = (vector.as_ref(), &all);
            if *len > 0 && vector.len() != *width {
                let found = counted(vector.len(), "number");
                return Err(Error::new(format!(
                    "vector {len} has {found}, and the first has {width}"
                ))
                .with_help("give all vectors one length, or name their features"));
            }
            if let Some(place) = vector.iter().position(|&value| !is_usable(value)) {
                return Err(unusable(&place.to_string(), *len, vector[place]));
            }
            (all.len, all.width) = (all.len + 1, vector.len());
            all.values.extend(vector);
        }
        Ok(all)
    }

    /// Sparse vectors of names and values. An absent name is 0, and a repeated one is summed.
    pub fn named<N: AsRef<str>>(
        vectors: impl IntoIterator<Item = impl IntoIterator<Item = (N, f64)>>,
    ) -> Result<Self> {
        let (mut values, mut named) = (Vec::new(), Named { starts: vec![0], ..Named::default() });
        // Each name's id, and the place of its latest value.
        let mut seen: HashMap<String, (u32, usize)> = HashMap::default();
        for (number, vector) in vectors.into_iter().enumerate() {
            let start = values.len();
            for (name, value) in vector {
                let name = name.as_ref();
                if !is_usable(value) {
                    return Err(unusable(&quoted(name), number, value));
                }
                let id = match seen.get_mut(name) {
                    Some((_, latest)) if *latest >= start => {
                        values[*latest] += value;
                        continue;
                    }
                    Some((id, latest)) => {
                        *latest = values.len();
                        *id
                    }
                    None => {
                        seen.insert(name.to_owned(), (named.names.len() as u32, values.len()));
                        named.names.push(name.to_owned());
                        named.names.len() as u32 - 1
                    }
                };
                named.ids.push(id);
                values.push(value);
            }
            named.starts.push(values.len());
        }
        let (len, width) = (named.starts.len() - 1, named.names.len());
        Ok(Self { len, width, values, named: Some(named) })
    }

    /// So many vectors without a feature.
    pub(super) fn blank(len: usize) -> Self {
        Self { len, ..Self::default() }
    }

    /// The number of vectors.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there is no vector.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    fn names(&self) -> Option<&[String]> {
        self.named.as_ref().map(|named| &named.names[..])
    }

    /// One vector's values that are not 0, each with its place or the id of its name.
    fn vector(&self, number: usize) -> impl Iterator<Item = (usize, f64)> {
        let (range, ids) = match &self.named {
            Some(named) => (named.starts[number]..named.starts[number + 1], Some(&named.ids)),
            None => (number * self.width..(number + 1) * self.width, None),
        };
        let start = range.start;
        let entry =
            move |at: usize| (ids.map_or(at - start, |ids| ids[at] as usize), self.values[at]);
        range.map(entry).filter(|(_, value)| *value != 0.0)
    }

    pub(super) fn has_negatives(&self) -> bool {
        self.values.iter().any(|&value| value < 0.0)
    }
}

fn is_usable(value: f64) -> bool {
    value.abs() <= MAX_VALUE
}

fn unusable(feature: &str, vector: usize, value: f64) -> Error {
    Error::new(format!("feature {feature} of vector {vector} is {value:e}"))
        .with_help("give a finite number of magnitude 1e30 at most")
}
