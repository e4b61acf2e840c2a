//! Lines that can be looked at before they are read, since a pipe cannot be opened twice.

use std::collections::VecDeque;
use std::path::Path;

use crate::{Line, Lines, Result};

/// [`Lines`] for a reader that must see the first few to know their format.
pub struct Lookahead {
    lines: Lines,
    ahead: VecDeque<String>,
    current: String,
}

impl From<Lines> for Lookahead {
    fn from(lines: Lines) -> Self {
        Self { lines, ahead: VecDeque::new(), current: String::new() }
    }
}

impl Lookahead {
    /// The text of the line that comes after `offset` more lines.
    pub fn peek(&mut self, offset: usize) -> Result<Option<&str>> {
        while self.ahead.len() <= offset {
            let Some(line) = self.lines.next_line()? else { return Ok(None) };
            self.ahead.push_back(line.text.to_owned());
        }
        Ok(Some(&self.ahead[offset]))
    }

    /// As [`Lines::next_line`].
    pub fn next_line(&mut self) -> Result<Option<Line<'_>>> {
        let Some(text) = self.ahead.pop_front() else { return self.lines.next_line() };
        self.current = text;
        let number = self.lines.line_number() - self.ahead.len() as u64;
        Ok(Some(Line { text: &self.current, number, file: self.lines.name() }))
    }

    /// As [`Lines::is_ready`].
    pub fn is_ready(&mut self) -> bool {
        !self.ahead.is_empty() || self.lines.is_ready()
    }

    /// What errors call this input.
    pub fn name(&self) -> &Path {
        self.lines.name()
    }

    /// The lines underneath, for their counts of bytes.
    pub fn inner(&self) -> &Lines {
        &self.lines
    }
}
