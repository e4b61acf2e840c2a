//! What a template's macro takes from a cell.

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
    /// In a run of capitalised cells: the cell before the run, its first, its last, and the one
    /// after it, in lower case. Empty elsewhere.
    Run(Place),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Before,
    First,
    Last,
    After,
    All,
}

impl View {
    pub fn named(name: &str) -> Option<Self> {
        let length = |stem| name.strip_prefix(stem)?.parse().ok().filter(|&length| length > 0);
        match name {
            "x" => Some(Self::Whole),
            "lower" => Some(Self::Lower),
            "shape" => Some(Self::Shape),
            "longshape" => Some(Self::LongShape),
            "runbefore" => Some(Self::Run(Place::Before)),
            "runfirst" => Some(Self::Run(Place::First)),
            "runlast" => Some(Self::Run(Place::Last)),
            "runafter" => Some(Self::Run(Place::After)),
            "run" => Some(Self::Run(Place::All)),
            _ => length("prefix").map(Self::Prefix).or(length("suffix").map(Self::Suffix)),
        }
    }

    /// Adds to `out` the symbol of each of a column's cells.
    pub fn read(self, cells: &[&str], mut symbol: impl FnMut(&str) -> u32, out: &mut Vec<u32>) {
        let buffer = &mut String::new();
        let Self::Run(place) = self else {
            return out.extend(cells.iter().map(|cell| symbol(self.of(cell, buffer))));
        };
        let is_capitalised = |cell: &str| cell.starts_with(char::is_uppercase);
        let mut start = 0_usize;
        for run in cells.chunk_by(|a, b| is_capitalised(a) == is_capitalised(b)) {
            let (end, joined) = (start + run.len(), &mut String::new());
            let text = match place {
                _ if !is_capitalised(run[0]) => "",
                Place::Before => start.checked_sub(1).map_or("_B-1", |before| cells[before]),
                Place::First => run[0],
                Place::Last => cells[end - 1],
                Place::After => cells.get(end).unwrap_or(&"_B+1"),
                Place::All => {
                    *joined = run.join(" ");
                    joined
                }
            };
            out.extend(std::iter::repeat_n(symbol(Self::Lower.of(text, buffer)), run.len()));
            start = end;
        }
    }

    fn of<'a>(self, cell: &'a str, buffer: &'a mut String) -> &'a str {
        buffer.clear();
        match self {
            Self::Whole | Self::Run(_) => cell,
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
