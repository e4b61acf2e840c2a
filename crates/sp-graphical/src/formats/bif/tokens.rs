//! The words of BIF, and its lists of names.

use sp_io::Result;

use super::NOTE;
use crate::formats::source::Source;

pub(super) struct Tokens<'a> {
    pub source: &'a Source,
    rest: &'a str,
    /// What follows [`NOTE`] in the last such comment.
    pub note: Option<&'a str>,
}

pub(in crate::formats) fn first_word(source: &Source) -> Option<&str> {
    Some(Tokens::new(source).next()).filter(|word| !word.is_empty())
}

fn is_mark(c: char) -> bool {
    matches!(c, '{' | '}' | '(' | ')' | '[' | ']' | ',' | ';' | '|' | '"')
}

/// The length of the quoted text that `text` begins with. A lone quote is a word of its own.
fn quotation(text: &str) -> usize {
    text[1..]
        .find(['"', '\n'])
        .filter(|&end| text[1 + end..].starts_with('"'))
        .map_or(1, |end| end + 2)
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, rest: &source.text, note: None }
    }

    /// A mark, a word or a quotation. It is empty at the end.
    pub fn next(&mut self) -> &'a str {
        self.skip_comments();
        let rest = self.rest;
        let ends_word = |&(at, c): &(usize, char)| {
            c.is_whitespace() || is_mark(c) || (c == '/' && rest[at + 1..].starts_with(['/', '*']))
        };
        let length = match rest.chars().next() {
            Some('"') => quotation(rest),
            Some(c) if is_mark(c) => 1,
            _ => rest.char_indices().find(ends_word).map_or(rest.len(), |(at, _)| at),
        };
        self.rest = &rest[length..];
        &rest[..length]
    }

    fn skip_comments(&mut self) {
        loop {
            self.rest = self.rest.trim_start();
            let closer = match self.rest.as_bytes() {
                [b'/', b'/', ..] => "\n",
                [b'/', b'*', ..] => "*/",
                _ => return,
            };
            let end =
                self.rest[2..].find(closer).map_or(self.rest.len(), |at| 2 + at + closer.len());
            self.note = self.rest[..end].strip_prefix(NOTE).or(self.note);
            self.rest = &self.rest[end..];
        }
    }

    pub fn expect(&mut self, wanted: &str) -> Result<&'a str> {
        let found = self.next();
        if found.eq_ignore_ascii_case(wanted) {
            return Ok(found);
        }
        Err(self.source.expected(&format!("`{wanted}`"), found))
    }

    /// Skips a property's free text, in which `//` is no comment.
    pub fn skip_property(&mut self) {
        while let Some(at) = self.rest.find([';', '"']) {
            self.rest = &self.rest[at..];
            if let Some(rest) = self.rest.strip_prefix(';') {
                self.rest = rest;
                return;
            }
            self.rest = &self.rest[quotation(self.rest)..];
        }
    }

    /// The tokens before `closer`, which is consumed. Round brackets may nest.
    pub fn until(&mut self, closer: &str) -> Result<Vec<&'a str>> {
        let (mut tokens, mut depth) = (Vec::with_capacity(8), 0);
        loop {
            match self.next() {
                token if token == closer && (depth == 0 || closer != ")") => return Ok(tokens),
                token @ ("" | ";" | "{" | "}") => {
                    return Err(self.source.expected(&format!("`{closer}`"), token));
                }
                token => {
                    depth += i32::from(token == "(") - i32::from(token == ")");
                    tokens.push(token);
                }
            }
        }
    }

    /// Commas part names, which may then hold spaces. Without commas spaces do, unless `single`.
    pub fn names(&self, tokens: &[&'a str], single: bool) -> Vec<&'a str> {
        if single || tokens.contains(&",") {
            return tokens
                .split(|&token| token == ",")
                .filter_map(|words| self.name(words))
                .collect();
        }
        tokens.chunks(1).filter_map(|word| self.name(word)).collect()
    }

    pub fn name(&self, words: &[&'a str]) -> Option<&'a str> {
        let (first, last) = (words.first()?, words.last()?);
        let text =
            &self.source.text[self.source.offset(first)..self.source.offset(last) + last.len()];
        let unquoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
        Some(unquoted.filter(|_| words.len() == 1).unwrap_or(text))
    }

    /// The numbers before the next `;`.
    pub fn entries(&mut self) -> Result<Vec<f64>> {
        self.until(";")?
            .iter()
            .filter(|&&token| token != ",")
            .map(|word| self.source.entry(word))
            .collect()
    }
}
