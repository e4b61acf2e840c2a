//! The library's messages name options by the command's flags. This gives them Python's names.

/// The flags whose parameter has another name.
const NAMES: &[(&str, &str)] = &[
    ("lambda", "alpha"),
    ("max-passes", "max_iter"),
    ("samples", "n_draws"),
    ("seed", "random_state"),
    ("threads", "n_jobs"),
    ("tolerance", "tol"),
];
/// The flags that take no value.
const SWITCHES: &[&str] = &[
    "all-pairs",
    "allow-mismatch",
    "allow-new-features",
    "allow-unlinked",
    "force",
    "ignore-classes",
    "keep-order",
    "legal",
    "literal-labels",
    "nearest-gold",
    "one-based",
    "pre-split",
    "strict",
    "swap-links",
    "zero-based",
];
/// The values that are words, and so could not be told from the rest of the sentence.
const CHOICES: &[(&str, &[&str])] = &[
    ("benchmark", &["mot15", "mot17", "mot20"]),
    ("boxes", &["corners", "sizes"]),
    ("case", &["keep", "merge"]),
    ("criterion", &["likelihood", "pseudo-likelihood"]),
    ("decimal", &["comma", "point"]),
    ("edges", &["attractive", "directed", "symmetric"]),
    ("fallback", &["gibbs", "propagation"]),
    ("learner", &["crf", "perceptron", "perturbed", "ssvm"]),
    ("pairs", &["all", "none", "tree"]),
    ("scheme", &["io", "none"]),
    ("score-scale", &["model", "own"]),
    ("solver", &["lbfgs", "sgd"]),
];

/// Turns `--label-column 3` into `label_column=3`. What stands in backquotes is the user's, and stays.
pub fn respell(text: &str) -> String {
    let (mut out, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let may_begin = out.is_empty() || out.ends_with([' ', '(', '\n']);
        if let Some((parameter, after)) = may_begin.then(|| parameter(rest)).flatten() {
            out += &parameter;
            rest = after;
            continue;
        }
        let quoted = rest.strip_prefix('`').and_then(|inner| inner.find('`')).map(|end| end + 2);
        let (kept, after) = rest.split_at(quoted.unwrap_or(first.len_utf8()));
        out += kept;
        rest = after;
    }
    out
}

/// The flag and value with which `text` begins, in Python, and the text after them.
fn parameter(text: &str) -> Option<(String, &str)> {
    let (flag, rest) = word(text.strip_prefix("--")?);
    if !flag.starts_with(|c: char| c.is_ascii_lowercase()) {
        return None;
    }
    let stem = flag.strip_prefix("no-").unwrap_or(flag);
    let name = NAMES.iter().find(|names| names.0 == stem).map_or(stem, |names| names.1);
    let name = name.replace('-', "_");
    Some(match rest.strip_prefix(' ').and_then(|rest| value(flag, rest)) {
        _ if stem != flag => (format!("{name}=False"), rest),
        _ if SWITCHES.contains(&flag) => (format!("{name}=True"), rest),
        Some((value, rest)) => (format!("{name}={value}"), rest),
        None => (name, rest),
    })
}

fn value<'a>(flag: &str, text: &'a str) -> Option<(String, &'a str)> {
    if let Some(inner) = text.strip_prefix('\'') {
        let (value, rest) = text.split_at(inner.find('\'')? + 2);
        return Some((value.to_owned(), rest));
    }
    let (value, rest) = word(text);
    let is_choice = CHOICES.iter().any(|(own, values)| *own == flag && values.contains(&value));
    let is_placeholder = !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_uppercase());
    if is_placeholder || value.parse().is_ok_and(f64::is_finite) {
        Some((value.to_owned(), rest))
    } else {
        // A size, such as 4GB, is a string.
        let is_text = is_choice || value.starts_with(|c: char| c.is_ascii_digit());
        is_text.then(|| (format!("{value:?}"), rest))
    }
}

/// Splits off the letters, digits, hyphens and inner points with which `text` begins.
fn word(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !(c.is_ascii_alphanumeric() || "-.".contains(c)));
    text.split_at(text[..end.unwrap_or(text.len())].trim_end_matches('.').len())
}
