//! Scores a file of predictions against the right labels.

use foldhash::HashSet;
use sp_core::Progress;
use sp_io::table::{Record, Splitter, Table, from_text};
use sp_io::{Error, Input, Lookahead, Result, counted, quoted};

use super::format::{CONVENTIONAL_NAMES, Targets, flag, is_libsvm, libsvm_labels};
use super::labels::key;
use super::{Scores, Source};

type Sets = Vec<Vec<String>>;

/// `predicted` has a line of labels for each row. `gold` is a LIBSVM file, a table or such lines
/// too. If it does not name a table's label columns, those that fit the predictions are taken.
pub fn evaluate(
    gold: impl Into<Source>,
    predicted: impl Into<Input>,
    progress: &dyn Progress,
) -> Result<Scores> {
    Ok(read_side_by_side(gold.into(), predicted.into(), progress)?.0)
}

/// The scores, and each row's right labels and predicted ones.
pub(super) fn read_side_by_side(
    source: Source,
    predicted_input: Input,
    progress: &dyn Progress,
) -> Result<(Scores, Sets, Sets)> {
    let mut predicted = read_lists(predicted_input.lines()?.into())?;
    let mut lines = Lookahead::from(source.input.lines()?);
    let mut gold = if is_libsvm(&mut lines, &source)? {
        read_libsvm(lines)?
    } else if source.format.is_none()
        && !source.has_table_options()
        && is_lists(&mut lines, &predicted)?
    {
        read_lists(lines)?
    } else {
        read_table(lines, &source, &predicted, progress)?
    };
    // An empty line is an empty set, or just a blank at the end of the file.
    while predicted.len() > gold.len() && predicted.pop_if(|set| set.is_empty()).is_some() {}
    while gold.len() > predicted.len() && gold.pop_if(|set| set.is_empty()).is_some() {}
    if gold.len() != predicted.len() {
        let (lines, rows) = (counted(predicted.len(), "line"), counted(gold.len(), "row"));
        let error = Error::new(format!(
            "this file has {lines}, but {} has {rows}",
            source.input.name().display()
        ));
        let help =
            "give one line of labels for each row, as `predict` prints without --probabilities";
        return Err(error.in_file(predicted_input.name()).with_help(help));
    }
    if gold.is_empty() {
        return Err(Error::new("there is no row to score").in_file(source.input.name()));
    }
    let mut scores = Scores::default();
    gold.iter().zip(&predicted).for_each(|(gold, predicted)| scores.add(gold, predicted));
    if !scores.share_a_label() {
        progress.warn("the two files have no label in common");
    }
    Ok((scores, gold, predicted))
}

fn read_lists(mut lines: Lookahead) -> Result<Sets> {
    let (mut splitter, mut sets) = (Splitter::new(b','), Vec::new());
    while splitter.read(&mut lines)?.is_some() {
        let labels = splitter.cells().filter(|cell| !cell.is_empty());
        sets.push(labels.map(|cell| from_text(cell).to_owned()).collect());
    }
    Ok(sets)
}

/// A table has a line more than its predictions, and begins with names that are not all labels.
fn is_lists(lines: &mut Lookahead, predicted: &Sets) -> Result<bool> {
    let known = HashSet::from_iter(predicted.iter().flatten().map(|label| key(label)));
    let is_label = |cell: &str| known.contains(&key(from_text(cell.trim_matches([' ', '"']))));
    let (mut first, mut offset) = (None, 0);
    while let Some(line) = lines.peek(offset)?.map(str::trim) {
        offset += 1;
        if line.is_empty() {
            continue;
        }
        let first: &String = first.get_or_insert_with(|| line.to_owned());
        if offset > predicted.len() {
            return Ok(is_label(first));
        }
    }
    let is_one_cell = |line: &str| is_label(line) || !line.contains([',', ';', '\t', '|']);
    Ok(first.is_none_or(|line| is_one_cell(&line) || line.split(',').any(is_label)))
}

fn read_libsvm(mut lines: Lookahead) -> Result<Sets> {
    let mut sets = Vec::new();
    while let Some(line) = lines.next_line()? {
        sets.extend(
            libsvm_labels(line.text).transpose().map_err(|e| e.at(line.file, line.number))?,
        );
    }
    Ok(sets)
}

fn read_table(
    lines: Lookahead,
    source: &Source,
    predicted: &Sets,
    progress: &dyn Progress,
) -> Result<Sets> {
    let mut table = source.dialect.table().open(lines)?;
    let records = table.rows()?;
    if records.is_empty() {
        return Ok(Vec::new());
    }
    let separator = source.dialect.label_separator;
    let mut places: Vec<_> =
        source.labels.iter().map(|name| table.column(name)).collect::<Result<_>>()?;
    if places.is_empty() {
        places = fitting_columns(&table, &records, predicted, separator)?;
        let names = Vec::from_iter(places.iter().map(|&place| &table.columns()[place]));
        if !names.iter().all(|name| is_conventional(name)) {
            let names = Vec::from_iter(names.iter().map(|name| quoted(name))).join(", ");
            progress
                .warn(&format!("the labels are taken from {names}; --label names their columns"));
        }
    }
    let mut targets = Targets::new(&table, places, separator);
    targets.multi_label |= predicted.iter().take(records.len()).any(|set| set.len() != 1);
    let read =
        |record: &Record| targets.read(record).map_err(|e| e.at(table.name(), record.line()));
    records.iter().map(read).collect()
}

fn is_conventional(name: &str) -> bool {
    CONVENTIONAL_NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// The yes-or-no columns that the predictions name, or the column whose cells are most like them.
fn fitting_columns(
    table: &Table,
    records: &[Record],
    predicted: &Sets,
    separator: Option<char>,
) -> Result<Vec<usize>> {
    let labels = HashSet::from_iter(predicted.iter().flatten().map(|label| key(label)));
    let (names, places) = (table.columns(), 0..table.columns().len());
    let cells = |place: usize| records.iter().map(move |record| record.cell(place));
    let is_flag = |&place: &usize| {
        labels.contains(&key(&names[place])) && cells(place).all(|c| flag(c).is_some())
    };
    let likeness = Vec::from_iter(places.clone().map(|place| {
        let pieces = cells(place).flat_map(|cell| cell.split(move |c| Some(c) == separator));
        let seen =
            HashSet::from_iter(pieces.map(|piece| key(piece.trim())).filter(|p| !p.is_empty()));
        seen.intersection(&labels).count() as f64 / seen.union(&labels).count().max(1) as f64
    }));
    let best = likeness.iter().copied().fold(0.0, f64::max);
    let flags = Vec::from_iter(places.clone().filter(is_flag));
    let named = Vec::from_iter(places.clone().filter(|&place| is_conventional(&names[place])));
    let alike = Vec::from_iter(places.filter(|&place| likeness[place] == best));
    match (&named[..], &alike[..]) {
        (&[place], _) if likeness[place] > 0.0 => Ok(named),
        _ if flags.len() > 1 && flags.len() == labels.len() && best < 1.0 => Ok(flags),
        (_, [_]) if best > 0.0 || names.len() == 1 => Ok(alike),
        (_, &[.., last]) if best > 0.0 && last + 1 == names.len() => Ok(vec![last]),
        ([_], _) if best == 0.0 => Ok(named),
        _ => Err(Error::new("it is not clear which columns hold the labels")
            .in_file(table.name())
            .with_help("name them with --label")),
    }
}
