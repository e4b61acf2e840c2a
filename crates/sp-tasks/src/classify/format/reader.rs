//! Rows of a known layout, in batches that are parsed on all cores.

use rayon::prelude::*;
use sp_io::table::{Record, Table, is_hole};
use sp_io::{Error, Lookahead, Result, quoted};

use super::binding::Binding;
use super::{Dialect, Layout, Source, libsvm, open_table};
use crate::classify::Row;

const BATCH_ROWS: usize = 1024;
const BATCH_BYTES: usize = 1 << 20;

pub(in crate::classify) struct Parsed {
    pub line: u64,
    pub row: Row,
    /// `None` if they are not known, or not read.
    pub labels: Option<Vec<String>>,
    /// A LIBSVM line of labels alone.
    pub is_bare: bool,
    /// A LIBSVM line of a space alone.
    pub is_blank: bool,
}

pub(in crate::classify) enum Reader {
    Libsvm { lines: Box<Lookahead>, dialect: Dialect, shift: i32, labelled: bool },
    Table { table: Box<Table>, binding: Box<Binding>, rows: usize },
    Empty,
}

impl Reader {
    /// A table needs its label columns only if it is `labelled`.
    pub(crate) fn open(
        lines: Lookahead,
        source: &Source,
        layout: &Layout,
        labelled: bool,
    ) -> Result<Self> {
        let Layout::Table(trained) = layout else {
            let (dialect, shift) = (source.dialect.clone(), source.shift.unwrap_or(0));
            return Ok(Self::Libsvm { lines: lines.into(), dialect, shift, labelled });
        };
        let mut dialect = source.dialect.or(&trained.dialect);
        if !trained.knows_holes {
            let named = trained.dialect.missing.iter().filter(|token| is_hole(token));
            dialect.missing.extend(named.map(|token| format!("\"{token}\"")));
        }
        let mut table =
            open_table(dialect.table().expect(Binding::needs(trained, labelled)), lines)?;
        if table.columns().is_empty() {
            return Ok(Self::Empty);
        }
        let mut binding = Binding::new(trained, &mut table, &dialect, labelled)?;
        binding.targets.iter_mut().for_each(|targets| targets.multi_label = source.multi_label);
        Ok(Self::Table { table: table.into(), binding: binding.into(), rows: 0 })
    }

    /// The rows that have arrived, and at least one. A fault stands in its place among them.
    pub(crate) fn next_batch(&mut self) -> Option<Vec<Result<Parsed>>> {
        let (mut batch, fault): (Vec<_>, _) = match self {
            Self::Empty => return None,
            Self::Libsvm { lines, dialect, shift, labelled } => {
                let mut texts = Vec::new();
                let fault = gather_lines(lines, &mut texts).err();
                let file = lines.name();
                let parse = |line: u64, text: &str| {
                    let (mut row, labels, has_pairs) = libsvm::parse(text)?;
                    row.shift(*shift)?;
                    let labels = match libsvm::known(labels, dialect) {
                        Err(_) if !*labelled => None,
                        found => found?,
                    };
                    Ok(Parsed { line, row, labels, is_bare: !has_pairs, is_blank: text.is_empty() })
                };
                let placed = |(line, text): &(u64, String)| {
                    parse(*line, text).map_err(|error: Error| error.at(file, *line))
                };
                (texts.par_iter().map(placed).collect(), fault)
            }
            Self::Table { table, binding, rows } => {
                let mut records = Vec::new();
                let fault = gather_records(table, &mut records).err();
                records.iter().for_each(|record| binding.learn_numbers(record));
                let (file, binding) = (table.name(), &*binding);
                let parse = |record: &Record| {
                    let labels = binding.targets.as_ref().map(|targets| targets.read(record));
                    let labels = labels.transpose()?.flatten();
                    Ok(Parsed {
                        line: record.line(),
                        row: binding.row(record)?,
                        labels,
                        is_bare: false,
                        is_blank: false,
                    })
                };
                let placed =
                    |record: &Record| parse(record).map_err(|e: Error| e.at(file, record.line()));
                let batch = records.par_iter().map(placed).collect();
                // A later stretch of new categories is no sign of another coding.
                let is_opening = *rows < BATCH_ROWS;
                *rows += records.len();
                match binding.check_coding(*rows) {
                    Err(error) if is_opening => (Vec::new(), Some(error.in_file(file))),
                    _ => (batch, fault),
                }
            }
        };
        batch.extend(fault.map(Err));
        Some(batch).filter(|batch| !batch.is_empty())
    }

    /// The bytes read so far, and in all if that is known.
    pub(crate) fn bytes(&self) -> (u64, Option<u64>) {
        let lines = match self {
            Self::Libsvm { lines, .. } => lines.inner(),
            Self::Table { table, .. } => table.lines().inner(),
            Self::Empty => return (0, Some(0)),
        };
        (lines.bytes_read(), lines.total_bytes())
    }

    pub(crate) fn into_warnings(self) -> Vec<String> {
        let Self::Table { table, binding, .. } = self else { return Vec::new() };
        let empty = table.first_empty_row().filter(|_| binding.targets.is_none());
        let empty = empty.map(|line| format!("line {line} has only empty cells"));
        let name = table.name().display();
        let notes = binding.warnings().chain(empty).map(|note| format!("{name}: {note}"));
        table.notes().into_iter().chain(notes).collect()
    }
}

impl Parsed {
    pub(crate) fn known_labels(&self) -> &[String] {
        self.labels.as_deref().unwrap_or_default()
    }

    /// The error for a line that would pass for unknown labels with no features: any text does.
    pub(crate) fn not_libsvm(&self) -> Error {
        let text = quoted(&self.known_labels().join(","));
        let error =
            Error::new(format!("{text} has no pair of index and value, and is no known label"));
        error.with_help(format!("this model reads LIBSVM: {}", libsvm::FORM))
    }
}

fn gather_lines(lines: &mut Lookahead, texts: &mut Vec<(u64, String)>) -> Result<()> {
    let mut bytes = 0;
    while (texts.is_empty()
        || (texts.len() < BATCH_ROWS && bytes < BATCH_BYTES && lines.is_ready()))
        && let Some(line) = lines.next_line()?
    {
        bytes += line.text.len();
        texts.extend(libsvm::row_of(&line).map(|row| (line.number, row.to_owned())));
    }
    Ok(())
}

fn gather_records(table: &mut Table, records: &mut Vec<Record>) -> Result<()> {
    let rows = BATCH_ROWS.min(BATCH_BYTES / 8 / table.columns().len());
    while (records.is_empty() || (records.len() < rows && table.is_ready()))
        && let Some(record) = table.next_row()?
    {
        records.push(record);
    }
    Ok(())
}
