//! Weka's ARFF: declared attributes, then rows that are dense (`a,?,3`) or sparse (`{0 a, 2 3}`).

use std::collections::HashSet;

use super::MAX_COLUMNS;
use super::split::{Cells, Mark};
use crate::{Error, Lookahead, Result, counted, quoted};

/// The comments above the header are held in memory until it is found.
const MAX_COMMENT_LINES: usize = 1 << 16;

pub(super) struct Arff {
    pub attributes: Vec<Attribute>,
    /// Of `@relation`.
    pub line: u64,
}

pub(super) struct Attribute {
    pub name: String,
    /// In their declared order, if it is nominal.
    pub values: Option<Vec<String>>,
    allowed: HashSet<String>,
}

/// A value or a name, and whether it stood in quotes.
type Token = (String, bool);

pub(super) fn is_arff(lines: &mut Lookahead) -> Result<bool> {
    for offset in 0..MAX_COMMENT_LINES {
        let Some(line) = lines.peek(offset)? else { break };
        if !is_blank(line) {
            return Ok(after_keyword(line, "@relation").is_some());
        }
    }
    Ok(false)
}

fn is_blank(line: &str) -> bool {
    matches!(line.trim_start().as_bytes().first(), None | Some(b'%'))
}

fn after_keyword<'a>(line: &'a str, keyword: &str) -> Option<&'a str> {
    let (start, rest) = line.trim_start().split_at_checked(keyword.len())?;
    let ends = rest.is_empty() || rest.starts_with([' ', '\t', '\'', '"', '%']);
    (start.eq_ignore_ascii_case(keyword) && ends).then_some(rest)
}

impl Arff {
    /// Reads up to `@data`.
    pub(super) fn open(lines: &mut Lookahead) -> Result<Self> {
        let (mut arff, mut names) = (Self { attributes: Vec::new(), line: 0 }, HashSet::new());
        while let Some(line) = lines.next_line()? {
            if let Some(declaration) = after_keyword(line.text, "@attribute") {
                let attribute =
                    Attribute::parse(declaration).map_err(|e| e.at(line.file, line.number))?;
                if !names.insert(attribute.name.clone()) {
                    let message = format!("two attributes are named {}", quoted(&attribute.name));
                    return Err(line.error(message).with_help("rename one"));
                }
                if names.len() > MAX_COLUMNS {
                    return Err(line.error(format!("a table has at most {MAX_COLUMNS} columns")));
                }
                arff.attributes.push(attribute);
            } else if after_keyword(line.text, "@relation").is_some() {
                arff.line = line.number;
            } else if after_keyword(line.text, "@data").is_some() && !names.is_empty() {
                return Ok(arff);
            } else if !is_blank(line.text) {
                let help = "write `@attribute NAME TYPE` for each column, then `@data`";
                return Err(line.error("this line is no part of an ARFF header").with_help(help));
            }
        }
        let error = Error::new("this ARFF file has no `@data` line").in_file(lines.name());
        Err(error.with_help("check that it is whole"))
    }

    /// Reads a row into `cells`, and returns its line.
    pub(super) fn read(&self, lines: &mut Lookahead, cells: &mut Cells) -> Result<Option<u64>> {
        while let Some(line) = lines.next_line()? {
            if !is_blank(line.text) {
                self.parse(line.text, cells).map_err(|error| error.at(line.file, line.number))?;
                return Ok(Some(line.number));
            }
        }
        Ok(None)
    }

    fn parse(&self, line: &str, cells: &mut Cells) -> Result<()> {
        let mut rest = line.trim_start();
        let values = if eat(&mut rest, '{') {
            self.sparse(&mut rest)?
        } else {
            // Weka also takes blanks alone between values.
            let ends: &[char] = if line.contains(',') { &[',', '%'] } else { &[' ', '\t', '%'] };
            let ends = if self.attributes.len() == 1 { &[',', '%'] } else { ends };
            let mut values = Vec::new();
            while !is_blank(rest) && !rest.trim_start().starts_with('{') {
                values.push(Some(token(&mut rest, ends)?));
                eat(&mut rest, ',');
            }
            values
        };
        if !is_blank(rest) {
            let error = Error::new(format!("this row ends in {}", quoted(rest.trim())));
            return Err(error.with_help("remove it; the weights of rows are not read"));
        }
        if values.len() != self.attributes.len() {
            let (found, wanted) = (counted(values.len(), "value"), self.attributes.len());
            return Err(Error::new(format!("this row has {found}, but the header has {wanted}"))
                .with_help("write `?` for a missing value, and quote values that hold a comma"));
        }
        cells.clear();
        self.attributes.iter().zip(&values).try_for_each(|(attribute, value)| {
            attribute.cell(value.as_ref()).map(|(text, mark)| cells.push(text, mark))
        })
    }

    /// Reads what follows `{`.
    fn sparse(&self, rest: &mut &str) -> Result<Vec<Option<Token>>> {
        let mut values = vec![None; self.attributes.len()];
        while !eat(rest, '}') {
            let (index, _) = token(rest, &[' ', '\t', ',', '}'])?;
            let slot = index.parse().ok().and_then(|index: usize| values.get_mut(index));
            let Some(slot @ None) = slot else {
                let help = format!(
                    "write a sparse row as `{{INDEX VALUE, …}}`, with each index from 0 to {} at \
                     most once",
                    self.attributes.len() - 1
                );
                let message = format!("expected a new index or `}}`, not {}", quoted(&index));
                return Err(Error::new(message).with_help(help));
            };
            *slot = Some(token(rest, &[',', '}'])?);
            eat(rest, ',');
        }
        Ok(values)
    }
}

impl Attribute {
    fn parse(mut rest: &str) -> Result<Self> {
        let (name, _) = token(&mut rest, &[' ', '\t', '{'])?;
        let fault = |what: String| {
            let help = "its type is numeric, integer, real, string, date or a list, as `{yes,no}`";
            Err(Error::new(format!("the attribute {} {what}", quoted(&name))).with_help(help))
        };
        if name.is_empty() {
            return fault("has no name".into());
        }
        if !eat(&mut rest, '{') {
            let (kind, _) = token(&mut rest, &[' ', '\t', '%', '['])?;
            return match &*kind.to_ascii_lowercase() {
                "numeric" | "integer" | "real" | "string" | "date" => {
                    Ok(Self { name, values: None, allowed: HashSet::new() })
                }
                _ => fault(format!("has the type {}", quoted(&kind))),
            };
        }
        let (mut values, mut allowed) = (Vec::new(), HashSet::new());
        while !eat(&mut rest, '}') {
            if rest.trim().is_empty() {
                return fault("has a list that is never closed".into());
            }
            let (value, _) = token(&mut rest, &[',', '}'])?;
            values.extend((!value.is_empty() && allowed.insert(value.clone())).then_some(value));
            eat(&mut rest, ',');
        }
        Ok(Self { name, values: Some(values), allowed })
    }

    fn cell<'a>(&'a self, value: Option<&'a Token>) -> Result<(&'a str, Mark)> {
        let Some((text, is_quoted)) = value else {
            // What a sparse row leaves out is 0, which Weka takes as the place of a nominal value.
            let first = self.values.as_ref().and_then(|values| values.first());
            return Ok((first.map_or("0", String::as_str), Mark::Bare));
        };
        if text.is_empty() || (text == "?" && !is_quoted) {
            return Ok(("NA", Mark::Hole));
        }
        if self.values.is_some() && !self.allowed.contains(text) {
            let message = format!("{} is no value of {}", quoted(text), quoted(&self.name));
            return Err(Error::new(message).with_help("add it to that attribute's list"));
        }
        Ok((text, if *is_quoted { Mark::Quoted } else { Mark::Bare }))
    }
}

/// Passes blanks and then `expected`, if that comes next.
fn eat(rest: &mut &str, expected: char) -> bool {
    rest.trim_start().strip_prefix(expected).map(|after| *rest = after).is_some()
}

/// Reads text in either kind of quotes, or else up to one of `ends`.
fn token(rest: &mut &str, ends: &[char]) -> Result<Token> {
    let text = rest.trim_start();
    let mut chars = text.chars();
    let Some(quote @ ('\'' | '"')) = chars.next() else {
        let (bare, after) = text.split_at(text.find(ends).unwrap_or(text.len()));
        *rest = after;
        return Ok((bare.trim_end().to_owned(), false));
    };
    let mut inner = String::new();
    while let Some(c) = chars.next() {
        if c == quote {
            *rest = chars.as_str();
            return Ok((inner.trim().to_owned(), true));
        }
        inner.push(match if c == '\\' { chars.next() } else { None } {
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            escaped => escaped.unwrap_or(c),
        });
    }
    Err(Error::new("a quotation mark in this line is never closed")
        .with_help("put a backslash before one that is part of the text"))
}
