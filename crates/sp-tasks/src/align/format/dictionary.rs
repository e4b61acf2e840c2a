use sp_io::{Line, quoted};

use super::pair::BLANKS;
use crate::{Error, Input, Result};

/// Words that the user knows to translate each other, each pair with a weight.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Dictionary {
    entries: Vec<(String, String, f32)>,
}

impl Dictionary {
    /// Reads lines of a source word, a target word and an optional weight, which is 1 otherwise.
    /// Tabs separate them, or spaces on a line without tabs. Empty lines are skipped.
    pub fn read(input: impl Into<Input>) -> Result<Self> {
        let mut lines = input.into().lines()?;
        let mut entries = Vec::new();
        while let Some(line) = lines.next_line()? {
            if !line.text.trim_matches(BLANKS).is_empty() {
                entries.push(parse_entry(line)?);
            }
        }
        if entries.is_empty() {
            return Err(Error::new("this dictionary has no entries")
                .in_file(lines.name())
                .with_help(LAYOUT));
        }
        Ok(Self { entries })
    }

    /// Each entry's source word, target word and weight, as they were given.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (&str, &str, f32)> {
        self.entries
            .iter()
            .map(|(source, target, weight)| (source.as_str(), target.as_str(), *weight))
    }
}

impl<S: Into<String>, T: Into<String>> FromIterator<(S, T, f32)> for Dictionary {
    fn from_iter<I: IntoIterator<Item = (S, T, f32)>>(entries: I) -> Self {
        Self {
            entries: entries
                .into_iter()
                .map(|(source, target, weight)| (source.into(), target.into(), weight))
                .collect(),
        }
    }
}

impl<S: Into<String>, T: Into<String>> FromIterator<(S, T)> for Dictionary {
    fn from_iter<I: IntoIterator<Item = (S, T)>>(entries: I) -> Self {
        entries.into_iter().map(|(source, target)| (source, target, 1.0)).collect()
    }
}

const LAYOUT: &str =
    "write a source word, a tab and a target word on each line; a tab and a weight may follow";

fn parse_entry(line: Line<'_>) -> Result<(String, String, f32)> {
    let text = line.text.trim_end_matches(BLANKS);
    let tabbed = text.contains('\t');
    let cells: Vec<&str> = if tabbed {
        text.split('\t').map(|cell| cell.trim_matches(' ')).take(4).collect()
    } else {
        text.split(' ').filter(|cell| !cell.is_empty()).take(4).collect()
    };
    // Split at its space, `house, maison` would become an entry that never matches.
    let comma_separated = !tabbed && cells[0].len() > 1 && cells[0].ends_with([',', ';']);
    match cells[..] {
        [source, target, ref weight @ ..]
            if weight.len() < 2 && !comma_separated && !source.is_empty() && !target.is_empty() =>
        {
            let weight =
                weight.first().map_or(Ok(1.0), |cell| parse_weight(line, &unquote(cell)))?;
            Ok((unquote(source), unquote(target), weight))
        }
        _ => {
            Err(line.error(format!("{} is not a dictionary entry", quoted(text))).with_help(LAYOUT))
        }
    }
}

fn parse_weight(line: Line<'_>, cell: &str) -> Result<f32> {
    cell.parse().ok().filter(|weight: &f32| weight.is_finite()).ok_or_else(|| {
        let help = match cell.parse::<f32>() {
            Ok(_) => "give the entry a finite weight, or remove it",
            Err(_) if cell.contains(|c: char| c.is_ascii_digit()) => "write it with a decimal point alone, as in 0.5",
            Err(_) => "the third column is the weight; remove any header or title, and put tabs between columns",
        };
        line.error(format!("the weight {} is not a finite number", quoted(cell))).with_help(help)
    })
}

/// Undoes the quoting of spreadsheets and of R. A quotation mark alone is a word.
fn unquote(cell: &str) -> String {
    match cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) if !inner.is_empty() => inner.replace("\"\"", "\""),
        _ => cell.to_owned(),
    }
}
