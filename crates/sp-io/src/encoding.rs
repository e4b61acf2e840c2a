use std::fmt;
use std::str::FromStr;

use crate::{Error, Result, quoted};

/// A text encoding; UTF-8 by default. It is parsed from a name in the WHATWG Encoding Standard,
/// such as `latin1`, `windows-1251`, `shift_jis` or `utf-16le`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

impl Default for Encoding {
    fn default() -> Self {
        Self(encoding_rs::UTF_8)
    }
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        // Python's and iconv's spellings, such as `latin-1` and `euc_jp`, differ only in dashes.
        [name.to_owned(), name.replace('_', "-"), name.replace(['-', '_'], "")]
            .iter()
            .find_map(|label| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()))
            .map(Self)
            .ok_or_else(|| {
                Error::new(format!("{} is not a known encoding", quoted(name)))
                    .with_help("some known ones are utf-8, utf-16le, latin1, latin2, windows-1251, shift_jis and gbk")
            })
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name())
    }
}
