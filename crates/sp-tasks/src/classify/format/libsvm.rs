//! LIBSVM's lines: `LABEL,LABEL INDEX:VALUE … # comment`.

use sp_io::{Error, Lookahead, Result, quoted};

use super::{Format, Source};
use crate::classify::{Row, labels};

const SAMPLE_LINES: usize = 200;
pub(super) const FORM: &str =
    "write a row as `LABEL INDEX:VALUE INDEX:VALUE …`, and several labels as `1,3`";

/// A line without its comment and padding. If nothing is left, it is no row.
pub(super) fn content(line: &str) -> &str {
    let mut marks = line.match_indices('#').map(|(at, _)| at);
    let features = line.find(':').unwrap_or(line.len());
    // `C#` is a label.
    let in_label = |at: usize| at > 0 && at < features && !line[..at].ends_with([' ', '\t']);
    marks.find(|&at| !in_label(at)).map_or(line, |at| &line[..at]).trim()
}

/// Decides by the first line that is more than a list of numbers.
pub(in crate::classify) fn is_libsvm(lines: &mut Lookahead, source: &Source) -> Result<bool> {
    let mut found = source.format == Some(Format::Libsvm);
    for offset in (0..SAMPLE_LINES).filter(|_| source.format.is_none()) {
        let Some(line) = lines.peek(offset)?.map(content) else { break };
        let is_pair = |token: &str| {
            let is_number = |value: &str| value.replace(',', ".").parse::<f64>().is_ok();
            let pair = token.split_once(':');
            pair.is_some_and(|(index, value)| index.parse::<u64>().is_ok() && is_number(value))
        };
        // A table without a header may begin with a time of day.
        found = !source.dialect.no_header && line.split_whitespace().any(is_pair);
        if found || !line.split(',').all(|label| label.is_empty() || label.parse::<f64>().is_ok()) {
            break;
        }
    }
    if found && source.has_table_options() {
        let error = Error::new("this is a LIBSVM file, which has no columns");
        let help = "leave out the options for tables; if it is a table, pass --format csv";
        return Err(error.in_file(lines.name()).with_help(help));
    }
    Ok(found)
}

/// Cuts a line's content where its features begin.
fn halves(content: &str) -> (&str, &str) {
    let Some(colon) = content.find(':') else { return (content, "") };
    let labels = content[..colon].trim_end_matches(|c: char| !c.is_whitespace());
    (labels.trim_end(), &content[labels.len()..])
}

/// The labels of a line, or `None` if it is no row.
pub(in crate::classify) fn labels_of(line: &str) -> Option<Result<Vec<String>>> {
    Some(content(line)).filter(|text| !text.is_empty()).map(|text| read_labels(halves(text).0))
}

fn read_labels(text: &str) -> Result<Vec<String>> {
    let labels = text.split(',').map(str::trim).filter(|label| !label.is_empty());
    let read = |label: &str| {
        if let Some(stray) = label.split_whitespace().nth(1) {
            return Err(no_pair(stray));
        }
        labels::check(label).map(|()| label.to_owned())
    };
    labels.map(read).collect()
}

/// Also says whether the line had any pair, be it of value zero.
pub(super) fn parse(content: &str) -> Result<(Row, Vec<String>, bool)> {
    let (labels, pairs) = halves(content);
    let labels = read_labels(labels)?;
    let mut features: Vec<(u32, f64)> = Vec::with_capacity(pairs.len() / 8);
    for token in pairs.split_ascii_whitespace() {
        let colon = token.bytes().position(|byte| byte == b':').ok_or_else(|| no_pair(token))?;
        let (index, value) = (&token[..colon], &token[colon + 1..]);
        match (index.parse(), value.parse()) {
            (Ok(index), Ok(value)) => features.push((index, value)),
            _ if index == "qid" => {}
            (Ok(index), _) => {
                let message = format!("feature {index} is {}, not a number", quoted(value));
                return Err(Error::new(message).with_help("write numbers as in `3:0.25`"));
            }
            (Err(_), _) => {
                let message = format!("{} is not an index from 0 to {}", quoted(index), u32::MAX);
                return Err(Error::new(message).with_help(FORM));
            }
        }
    }
    Ok((Row::sparse(features)?, labels, !pairs.is_empty()))
}

fn no_pair(token: &str) -> Error {
    Error::new(format!("{} is not a pair of index and value", quoted(token))).with_help(FORM)
}
