//! Pieces of messages.

/// Users' text in backquotes, cut to a readable length, with what cannot be seen spelled out.
pub fn quoted(text: &str) -> String {
    const MAX_CHARS: usize = 40;
    let mut out = String::from("`");
    let mut chars = text.chars();
    for c in chars.by_ref().take(MAX_CHARS) {
        if c.is_control() || (c.is_whitespace() && c != ' ') {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    out + if chars.next().is_some() { "…`" } else { "`" }
}

/// "1 line" or "3 lines", for a noun whose plural ends in s.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
