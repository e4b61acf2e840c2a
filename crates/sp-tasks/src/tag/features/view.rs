//! What a template's macro takes from a cell.

use super::context::{OfRun, enclosures};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum View {
    Whole,
    Lower,
    /// `Aa-0` for `Covid-19`: each run of one class of characters is written once.
    Shape,
    /// `Aaaa-00`: runs are cut at three.
    LongShape,
    /// So many characters, in lower case.
    Prefix(usize),
    Suffix(usize),
    /// In lower case, and empty outside of a run.
    Run(OfRun),
    Enclosure,
}

impl View {
    pub fn named(name: &str) -> Option<Self> {
        let length = |stem| name.strip_prefix(stem)?.parse().ok().filter(|&length| length > 0);
        match name {
            "x" => Some(Self::Whole),
            "lower" => Some(Self::Lower),
            "shape" => Some(Self::Shape),
            "longshape" => Some(Self::LongShape),
            "run" => Some(Self::Run(OfRun::Whole)),
            "runfirst" => Some(Self::Run(OfRun::First)),
            "runlast" => Some(Self::Run(OfRun::Last)),
            "runbefore" => Some(Self::Run(OfRun::Before)),
            "runafter" => Some(Self::Run(OfRun::After)),
            "enclosure" => Some(Self::Enclosure),
            _ => length("prefix").map(Self::Prefix).or(length("suffix").map(Self::Suffix)),
        }
    }

    /// Adds to `out` the symbol of each of a column's cells.
    pub fn read(self, cells: &[&str], mut symbol: impl FnMut(&str) -> u32, out: &mut Vec<u32>) {
        let buffer = &mut String::new();
        match self {
            Self::Run(part) => {
                let outside = symbol("");
                part.read(cells, |text, count| {
                    let found = text.map_or(outside, |text| symbol(Self::Lower.of(text, buffer)));
                    out.extend(std::iter::repeat_n(found, count));
                });
            }
            Self::Enclosure => out.extend(enclosures(cells).map(symbol)),
            _ => out.extend(cells.iter().map(|cell| symbol(self.of(cell, buffer)))),
        }
    }

    fn of<'a>(self, cell: &'a str, buffer: &'a mut String) -> &'a str {
        buffer.clear();
        match self {
            Self::Whole | Self::Run(_) | Self::Enclosure => cell,
            Self::Lower => lower(cell, buffer),
            Self::Shape => shape(cell, 1, buffer),
            Self::LongShape => shape(cell, 3, buffer),
            Self::Prefix(length) => {
                let end = cell.char_indices().nth(length).map_or(cell.len(), |(end, _)| end);
                lower(&cell[..end], buffer)
            }
            Self::Suffix(length) => {
                let start = cell.char_indices().nth_back(length - 1).map_or(0, |(start, _)| start);
                lower(&cell[start..], buffer)
            }
        }
    }
}

fn lower<'a>(cell: &'a str, buffer: &'a mut String) -> &'a str {
    if cell.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        return cell;
    }
    buffer.extend(cell.chars().flat_map(char::to_lowercase));
    buffer
}

fn shape<'a>(cell: &str, longest_run: usize, buffer: &'a mut String) -> &'a str {
    let (mut last, mut run) = (None, 0);
    for c in cell.chars() {
        let class = match c {
            c if c.is_lowercase() => 'a',
            c if c.is_uppercase() => 'A',
            c if c.is_numeric() => '0',
            c if c.is_alphabetic() => 'x',
            c => c,
        };
        run = if last.replace(class) == Some(class) { run + 1 } else { 1 };
        if run <= longest_run {
            buffer.push(class);
        }
    }
    buffer
}
