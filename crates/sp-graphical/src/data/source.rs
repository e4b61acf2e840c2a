//! A file of rows, and what the user says about it.

use sp_io::table::{Table, TableOptions};
use sp_io::{Encoding, Error, Input, Result};

use crate::Variable;

/// A table of states. Any path or [`Input`] converts into one.
#[derive(Debug, Clone)]
pub struct Source {
    input: Input,
    pub(crate) table: TableOptions,
    ignored: Vec<String>,
    pub(super) discrete: Vec<String>,
    pub(super) declared: Vec<Variable>,
    pub(super) hidden: Vec<Variable>,
}

impl<I: Into<Input>> From<I> for Source {
    fn from(input: I) -> Self {
        let (input, table) = (input.into(), TableOptions::new());
        Self {
            input,
            table,
            ignored: Vec::new(),
            discrete: Vec::new(),
            declared: Vec::new(),
            hidden: Vec::new(),
        }
    }
}

impl Source {
    /// See [`Input::encoding`].
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { input: self.input.encoding(encoding), ..self }
    }

    /// How the table is written: its header, separator and tokens for missing values.
    pub fn table(self, table: TableOptions) -> Self {
        Self { table, ..self }
    }

    /// Leaves a column out.
    pub fn ignore(mut self, column: impl Into<String>) -> Self {
        self.ignored.push(column.into());
        self
    }

    /// Takes each value of a column as a state, though they look like measurements or row numbers.
    pub fn discrete(mut self, column: impl Into<String>) -> Self {
        self.discrete.push(column.into());
        self
    }

    /// See [`TableOptions::keep_empty_rows`].
    pub fn keep_empty_rows(self) -> Self {
        Self { table: self.table.keep_empty_rows(), ..self }
    }

    /// Gives a column its states, seen or not. Rows that are read for a net have the net's instead.
    pub fn declare(mut self, variable: Variable) -> Self {
        self.declared.push(variable);
        self
    }

    /// Adds a variable that no row shows. If it has a column, that must be empty.
    pub fn hidden(mut self, variable: Variable) -> Self {
        self.hidden.push(variable);
        self
    }

    pub(crate) fn open(&self, expected: &[Variable]) -> Result<Table> {
        let names = expected.iter().map(|variable| variable.name.as_str());
        let table = self.table.clone().expect(names).open(self.input.lines()?)?;
        if table.columns().is_empty() {
            return Err(Error::new("this file has no rows").in_file(table.name()));
        }
        Ok(table)
    }

    /// The places of the columns that are not ignored.
    pub(super) fn columns_of(&self, table: &mut Table) -> Result<Vec<usize>> {
        let ignored = self.ignored.iter().map(|name| table.column(name));
        let ignored = ignored.collect::<Result<Vec<_>>>()?;
        ignored.iter().for_each(|&column| table.pass_over(column));
        Ok((0..table.columns().len()).filter(|column| !ignored.contains(column)).collect())
    }
}
