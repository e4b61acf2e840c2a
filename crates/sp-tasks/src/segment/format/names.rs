//! The file that names the classes.

use sp_io::{counted, quoted};

use super::coding::{Coding, Style};
use super::raw_mask::{Kind, pack};
use super::survey::LEAST_SHADE;
use crate::{Error, Input, Result};

const MAX_LINES: usize = 1 << 16;

/// A line's name, and the value that it gives, if any.
fn parse(line: &str) -> (String, Option<(Kind, u32)>) {
    let fields = Vec::from_iter(
        line.split([' ', '\t', ',', ';', ':'])
            .map(|field| field.trim_matches('"'))
            .filter(|field| !field.is_empty()),
    );
    let colour = |fields: &[&str]| {
        let parts: Vec<u8> =
            fields.iter().map(|field| field.parse().ok()).collect::<Option<_>>()?;
        Some((Kind::Rgb, pack(parts.try_into().ok()?)))
    };
    let last = fields.len().saturating_sub(3);
    if last > 0 && colour(&fields[..3]).is_some() {
        (fields[3..].join(" "), colour(&fields[..3]))
    } else if last > 0 && colour(&fields[last..]).is_some() {
        (fields[..last].join(" "), colour(&fields[last..]))
    } else if let [number, name @ ..] = &fields[..]
        && let (Ok(number), false) = (number.parse::<u16>(), name.is_empty())
    {
        (name.join(" "), Some((Kind::Grey(8), number.into())))
    } else {
        (line.trim_matches('"').to_owned(), None)
    }
}

/// Whether these are class numbers of which some are missing, so that order says nothing.
fn has_gaps(values: &[u32]) -> bool {
    values.windows(2).any(|pair| pair[1] - pair[0] > 1)
        && values.iter().any(|value| (1..LEAST_SHADE).contains(value))
}

/// The name of each of the coding's values. Names that no mask uses get a note.
pub fn read(input: &Input, coding: &mut Coding) -> Result<Vec<String>> {
    let (mut lines, mut entries) = (input.lines()?, Vec::new());
    while let Some(line) = lines.next_line()? {
        if entries.len() == MAX_LINES {
            return Err(line
                .error("this is too long for a list of classes")
                .with_help("give one name a line"));
        }
        entries.extend(
            Some(line.text.trim())
                .filter(|text| !text.is_empty())
                .map(|text| (text.to_owned(), parse(text))),
        );
    }
    let failed =
        |message: String, help: &str| Error::new(message).in_file(input.name()).with_help(help);
    // A first line without a value, above lines that all have one, is a header.
    let valued = &entries[usize::from(entries.len() > 2 && entries[0].1.1.is_none())..];
    let named: Vec<(u32, String)> = if valued.iter().all(|(_, (_, value))| value.is_some()) {
        let values = valued
            .iter()
            .filter_map(|(_, (name, value))| value.as_ref().map(|value| (name, value)));
        values
            .filter_map(|(name, (kind, value))| {
                Some((coding.style.translate(kind, *value).ok()?, name.clone()))
            })
            .collect()
    } else {
        let names = entries.iter().map(|(line, _)| line.trim_matches('"').to_owned());
        if coding.style == Style::Colours && coding.values.len() > 2 {
            let message = "the masks hold colours, and names alone do not say which is which";
            return Err(failed(message.into(), "write each line as R G B NAME"));
        } else if entries.len() == coding.values.len() && !has_gaps(&coding.values) {
            coding.values.iter().copied().zip(names).collect()
        } else {
            (0..).zip(names).collect()
        }
    };
    let unused = named
        .iter()
        .filter(|(value, _)| !coding.values.contains(value) && Some(*value) != coding.void);
    let unused = Vec::from_iter(unused.map(|(_, name)| quoted(name)));
    if !unused.is_empty() {
        coding
            .notes
            .push(format!("no mask shows {}, which will never be predicted", unused.join(", ")));
    }
    let name = |&value: &u32| {
        named.iter().find(|entry| entry.0 == value).map(|entry| entry.1.clone()).ok_or_else(|| {
            let (value, count) = (coding.style.show(value), counted(entries.len(), "line"));
            failed(
                format!("the masks hold {value}, and this list of {count} has no name for it"),
                "the first line names label 0; if this value means no label, pass it as --void",
            )
        })
    };
    coding.values.iter().map(name).collect()
}
