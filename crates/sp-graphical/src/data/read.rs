//! Reads a table whose states are found in it, or are given.

use foldhash::HashMap;
use sp_core::Progress;
use sp_io::table::{Record, Table};
use sp_io::{Error, Result, quoted};
use sp_oracles::factor_graph::UNKNOWN;

use super::binding::{Binding, no_state};
use super::spelling::{Names, may_mean_missing, natural_order, number, twins};
use super::{Data, MAX_STATES, Source};
use crate::Variable;
use crate::net::listed;

/// More states than this suggest a measurement, if they are numbers.
const MANY_STATES: usize = 30;

/// A column that is being read.
struct Column {
    place: Option<usize>,
    variable: Variable,
    declared: Option<Names>,
    found: HashMap<String, u32>,
}

impl Data {
    /// Each column is a variable, whose states are the texts in it, sorted. An empty cell is a
    /// hole, and a column of holes alone is a hidden variable of two states.
    pub fn read(source: impl Into<Source>, progress: &dyn Progress) -> Result<Self> {
        let source = source.into();
        let mut table = source.open(&[])?;
        let mut columns = columns(&source, &table, progress)?;
        let (mut cells, lines) = read_rows(&mut table, progress, |table, record, cells| {
            for column in &mut columns {
                cells.push(column.code(table, record)?);
            }
            Ok(())
        })?;
        let warn = |text: String| progress.warn(&format!("{}: {text}", table.name().display()));
        let found = columns.iter().filter(|column| column.declared.is_none());
        doubts(&Vec::from_iter(found.map(|column| &column.variable)), lines.len(), &warn);
        if source.table.has_header() && !is_numbered(&table) {
            let own_state = |column: &&Column| column.found.contains_key(&column.variable.name);
            if 2 * columns.iter().filter(own_state).count() > columns.len() {
                warn("the header looks like a row of data; if it is one, pass --no-header".into());
            }
        }
        let codes = Vec::from_iter(columns.iter_mut().map(Column::sort));
        for (cell, codes) in cells.iter_mut().zip(codes.iter().cycle()) {
            *cell = codes.get(*cell as usize).copied().unwrap_or(*cell);
        }
        Self::from_table(columns.into_iter().map(|c| c.variable).collect(), cells, &table, lines)
    }

    /// Reads rows for a net of these variables. Columns are matched by name, in any order, and a
    /// variable that has none is hidden.
    pub fn read_for(
        source: impl Into<Source>,
        variables: &[Variable],
        progress: &dyn Progress,
    ) -> Result<Self> {
        let source = source.into();
        let mut table = source.open(variables)?;
        let binding = Binding::new(&source, &table, variables, progress)?;
        let decode = |table: &Table, record: &Record, cells: &mut Vec<u32>| {
            binding.decode(table, record, cells)
        };
        let (cells, lines) = read_rows(&mut table, progress, decode)?;
        Self::from_table(variables.to_vec(), cells, &table, lines)
    }

    fn from_table(
        variables: Vec<Variable>,
        cells: Vec<u32>,
        table: &Table,
        lines: Vec<u64>,
    ) -> Result<Self> {
        if cells.iter().all(|&cell| cell == UNKNOWN) {
            return Err(Error::new("this file has no rows with a value").in_file(table.name()));
        }
        let data = Self::new(variables, cells).map_err(|error| error.in_file(table.name()))?;
        Ok(Self { origin: Some((table.name().to_owned(), lines)), ..data })
    }
}

fn columns(source: &Source, table: &Table, progress: &dyn Progress) -> Result<Vec<Column>> {
    let blank = |place: Option<usize>, name: &str| {
        let variable = Variable::new(name, Vec::<String>::new());
        Column { place, variable, declared: None, found: HashMap::default() }
    };
    let places = source.columns_of(table)?.into_iter();
    let mut columns = Vec::from_iter(places.map(|p| blank(Some(p), &table.columns()[p])));
    let names = Names::new(columns.iter().map(|column| &column.variable.name));
    for Variable { name, states, .. } in &source.declared {
        let place = names.find(name).map(|place| place as usize).unwrap_or_else(|| {
            let (file, shown) = (table.name().display(), quoted(name));
            progress.warn(&format!("{file}: taken as hidden, for want of a column: {shown}"));
            columns.push(blank(None, name));
            columns.len() - 1
        });
        columns[place].variable.states.clone_from(states);
        columns[place].declared = Some(Names::new(states));
    }
    Ok(columns)
}

/// The cells, and each row's line.
fn read_rows(
    table: &mut Table,
    progress: &dyn Progress,
    mut decode: impl FnMut(&Table, &Record, &mut Vec<u32>) -> Result<()>,
) -> Result<(Vec<u32>, Vec<u64>)> {
    progress.stage("reading", None);
    let (mut cells, mut lines) = (Vec::new(), Vec::new());
    let may_repeat = table.columns().len() == 1 || is_numbered(table);
    while let Some(record) = table.next_row()? {
        if !may_repeat && table.columns().iter().enumerate().all(|(c, name)| record.cell(c) == name)
        {
            let error = table.error(record.line(), "this row repeats the header");
            return Err(error.with_help("remove it; if the file has no header, pass --no-header"));
        }
        decode(table, &record, &mut cells)?;
        lines.push(record.line());
    }
    if let Some(line) = table.first_empty_row() {
        let file = table.name().display();
        progress.warn(&format!("{file}:{line}: rows of empty cells alone are left out"));
    }
    Ok((cells, lines))
}

/// Whether the columns are `0`, `1`, …, which may well be states too.
fn is_numbered(table: &Table) -> bool {
    table.columns().iter().enumerate().all(|(place, name)| name.parse() == Ok(place))
}

impl Column {
    fn code(&mut self, table: &Table, record: &Record) -> Result<u32> {
        let cell = self.place.map_or("", |place| record.cell(place));
        if cell.is_empty() {
            return Ok(UNKNOWN);
        }
        if let Some(declared) = &self.declared {
            return declared
                .find(cell)
                .ok_or_else(|| no_state(table, record, &self.variable, cell));
        }
        if let Some(&code) = self.found.get(cell) {
            return Ok(code);
        }
        let code = self.found.len();
        if code == MAX_STATES {
            let name = quoted(&self.variable.name);
            let error = table.error(record.line(), format!("{name} has over {MAX_STATES} states"));
            return Err(error.with_help("group its values, or leave it out with --ignore"));
        }
        self.variable.states.push(cell.to_owned());
        self.found.insert(cell.to_owned(), code as u32);
        Ok(code as u32)
    }

    /// Sorts the states that were found, so that the order of the rows does not matter, and returns
    /// the new code for each old one.
    fn sort(&mut self) -> Vec<u32> {
        let mut codes = vec![0; self.found.len()];
        let states = &mut self.variable.states;
        if self.declared.is_none() {
            states.sort_by(|a, b| natural_order(a, b));
            (0..).zip(&*states).for_each(|(new, state)| codes[self.found[state] as usize] = new);
            if states.is_empty() {
                states.extend(["0".into(), "1".into()]);
            }
        }
        codes
    }
}

/// Warns once of each kind of state that the user may not have meant.
fn doubts(variables: &[&Variable], rows: usize, warn: &dyn Fn(String)) {
    let those = |test: &dyn Fn(&[String]) -> bool| {
        listed(variables.iter().filter(|v| test(&v.states)).map(|v| &v.name))
    };
    let tokens = variables.iter().flat_map(|v| &v.states).filter(|state| may_mean_missing(state));
    for token in std::collections::BTreeSet::from_iter(tokens) {
        let (shown, columns) = (quoted(token), those(&|states| states.contains(token)));
        warn(format!(
            "{shown} is taken as a state of {columns}; if it stands for a missing value, pass \
             --missing '{token}'"
        ));
    }
    if let Some((name, (a, b))) = variables.iter().find_map(|v| Some((&v.name, twins(&v.states)?)))
    {
        warn(format!(
            "{} and {} are taken as two states of {}",
            quoted(a),
            quoted(b),
            quoted(name)
        ));
    }
    let crowded = those(&|states| {
        let is_measured = || states.iter().all(|state| number(state).is_some());
        states.len() > MANY_STATES && (2 * states.len() > rows || is_measured())
    });
    if !crowded.is_empty() {
        warn(format!(
            "every value of {crowded} is a state of its own; group measurements into ranges, and \
             leave identifiers out with --ignore"
        ));
    }
    let empty = those(&<[String]>::is_empty);
    if !empty.is_empty() && rows > 0 {
        warn(format!("empty, so taken as hidden with two states (see --states): {empty}"));
    }
}
