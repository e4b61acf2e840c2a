//! The words of BIF, and its lists of names.

use sp_io::Result;

use super::NOTE;
use crate::formats::text::Text;

pub(super) struct Tokens<'a> {
    pub text: &'a Text,
    rest: &'a str,
    /// What follows [`NOTE`] in the last such comment.
    pub note: Option<&'a str>,
}

pub(in crate::formats) fn first_word(text: &Text) -> Option<&str> {
    Some(Tokens::new(text).next()).filter(|word| !word.is_empty())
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

/// The length of an interval such as `(0.5, 2]`, if `text` begins with one. R and pandas name ranges
/// of numbers so.
fn interval(text: &str) -> Option<usize> {
    let inside = text.strip_prefix(['(', '['])?;
    let (ends, rest) = inside.split_at(inside.find(['(', '[', ')', ']', '\n'])?);
    let (low, high) = ends.split_once(',')?;
    let is_number = |end: &str| end.trim().parse::<f64>().is_ok();
    (rest.starts_with([')', ']']) && is_number(low) && is_number(high)).then_some(ends.len() + 2)
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a Text) -> Self {
        Self { text, rest: &text.all, note: None }
    }

    /// A mark, a word or a quotation. It is empty at the end.
    pub(super) fn next(&mut self) -> &'a str {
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
        self.take(length)
    }

    /// As [`Self::next`], but an interval is one word. Outside a list, `(0, 1)` begins a row.
    fn next_in_list(&mut self) -> &'a str {
        self.skip_comments();
        match interval(self.rest) {
            Some(length) => self.take(length),
            None => self.next(),
        }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (token, rest) = self.rest.split_at(length);
        self.rest = rest;
        token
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

    pub(super) fn expect(&mut self, wanted: &str) -> Result<&'a str> {
        let found = self.next();
        if found.eq_ignore_ascii_case(wanted) {
            return Ok(found);
        }
        Err(self.text.expected(&format!("`{wanted}`"), found))
    }

    /// Skips a property's free text, in which `//` is no comment.
    pub(super) fn skip_property(&mut self) {
        while let Some(at) = self.rest.find([';', '"']) {
            self.rest = &self.rest[at..];
            if let Some(rest) = self.rest.strip_prefix(';') {
                self.rest = rest;
                return;
            }
            self.take(quotation(self.rest));
        }
        self.take(self.rest.len());
    }

    /// Skips to the end of a block, whatever its statements are.
    pub(super) fn skip_block(&mut self) -> Result<()> {
        loop {
            match self.next() {
                "}" => return Ok(()),
                token @ ("" | "{") => return Err(self.text.expected("`}`", token)),
                word if word.eq_ignore_ascii_case("property") => self.skip_property(),
                _ => {}
            }
        }
    }

    /// The tokens before `closer`, which is consumed. Round brackets may nest.
    pub(super) fn until(&mut self, closer: &str) -> Result<Vec<&'a str>> {
        let (mut tokens, mut depth) = (Vec::with_capacity(8), 0);
        loop {
            match self.next_in_list() {
                token if token == closer && (depth == 0 || closer != ")") => return Ok(tokens),
                token @ ("" | ";" | "{" | "}") => {
                    return Err(self.text.expected(&format!("`{closer}`"), token));
                }
                token => {
                    depth += i32::from(token == "(") - i32::from(token == ")");
                    tokens.push(token);
                }
            }
        }
    }

    /// Commas part names, which may then hold spaces. Without commas spaces do, unless `single`.
    pub(super) fn names(&self, tokens: &[&'a str], single: bool) -> Vec<&'a str> {
        if single || tokens.contains(&",") {
            return tokens
                .split(|&token| token == ",")
                .filter_map(|words| self.name(words))
                .collect();
        }
        tokens.chunks(1).filter_map(|word| self.name(word)).collect()
    }

    pub(super) fn name(&self, words: &[&'a str]) -> Option<&'a str> {
        let (first, last) = (words.first()?, words.last()?);
        let name = &self.text.all[self.text.offset(first)..self.text.offset(last) + last.len()];
        let unquoted = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
        Some(unquoted.filter(|_| words.len() == 1).unwrap_or(name))
    }

    /// The numbers before the next `;`.
    pub(super) fn entries(&mut self) -> Result<Vec<f64>> {
        self.until(";")?
            .iter()
            .filter(|&&token| token != ",")
            .map(|word| self.text.entry(word))
            .collect()
    }
}
