//! The lines of CRFsuite's format: a label, then `name` or `name:value`, with tabs between.

use sp_io::quoted;

use super::cells::extent;
use crate::tag::Sentence;
use crate::tag::sentence::{Extent, checked_value, checked_weight};
use crate::{Error, Result};

/// What follows `@weight:` on a line that gives its sentence a weight.
pub(super) fn declared_weight(line: &str) -> Option<&str> {
    line.strip_prefix("@weight:")
}

pub(super) fn parse_weight(text: &str) -> Result<f64> {
    text.trim_ascii().parse().ok().and_then(|weight| checked_weight(weight).ok()).ok_or_else(|| {
        Error::new(format!("{} is no weight", quoted(text)))
            .with_help("give a finite number of 0 or more, on a line of its own")
    })
}

pub(super) fn parse(sentence: &mut Sentence, line: Extent) -> Result<()> {
    let (label, mut start) = next_field(&sentence.text, line.start..line.end);
    let name = &sentence.text[label.extent.clone()];
    if start > line.end && name.contains([' ', ',', ';']) && name.len() > 1 {
        return Err(Error::new("this line has no tab")
            .with_help("put a tab after the label, and between attributes"));
    }
    sentence.labels.push(label.extent);
    while start < line.end {
        let field;
        (field, start) = next_field(&sentence.text, start..line.end);
        if field.extent.is_empty() {
            continue;
        }
        let (name, value) =
            if field.is_plain { (field.extent, 1.0) } else { attribute(sentence, field.extent)? };
        sentence.cells.push(name);
        sentence.values.push(value);
    }
    Ok(())
}

struct Field {
    extent: Extent,
    /// It has no colon and no backslash.
    is_plain: bool,
}

/// The first field of `rest`, and where the next begins.
#[inline]
fn next_field(text: &str, rest: Extent) -> (Field, usize) {
    let (mut end, mut is_plain) = (rest.start, true);
    for &byte in text.as_bytes()[rest.clone()].iter().take_while(|&&byte| byte != b'\t') {
        is_plain &= byte != b':' && byte != b'\\';
        end += 1;
    }
    (Field { extent: extent(text, text[rest.start..end].trim_ascii()), is_plain }, end + 1)
}

fn attribute(sentence: &mut Sentence, field: Extent) -> Result<(Extent, f32)> {
    let (name, value) = split_value(&sentence.text[field])?;
    if !name.contains('\\') {
        return Ok((extent(&sentence.text, name), value));
    }
    let mut plain = String::with_capacity(name.len());
    let mut chars = name.chars().peekable();
    while let Some(c) = chars.next() {
        plain.push(chars.next_if(|next| c == '\\' && matches!(next, ':' | '\\')).unwrap_or(c));
    }
    Ok((sentence.store(&plain), value))
}

/// Only a number after the last unescaped colon is a value: `w=:` and `url=http://a` are names.
fn split_value(field: &str) -> Result<(&str, f32)> {
    let is_escaped = |name: &str| name.bytes().rev().take_while(|&b| b == b'\\').count() % 2 == 1;
    let Some((name, value)) = field.rsplit_once(':').filter(|(name, _)| !is_escaped(name)) else {
        return Ok((field, 1.0));
    };
    let value = value.trim_ascii();
    if let Ok(value) = value.parse() {
        return Ok((name, checked_value(name, value)?));
    }
    if value.contains([',', '−'])
        && value.replace([',', '.'], "").replace('−', "-").parse::<f64>().is_ok()
    {
        return Err(Error::new(format!("{} is not a plain number", quoted(value)))
            .with_help("write values as in `-0.5`; a colon within a name is written `\\:`"));
    }
    Ok((field, 1.0))
}
