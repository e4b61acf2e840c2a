//! The Bayesian Interchange Format.
//!
//! Other tools read only plain names, and pyAgrum no variable of one state. So we write a plain
//! stand-in for any other name and a second, impossible state, with a comment that undoes both.

mod read;
mod tokens;
mod write;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(super) use self::read::read;
pub(super) use self::tokens::first_word;
pub(super) use self::write::write;

/// How every file that we write begins.
pub(super) const OPENING: &str = "network unknown {\n";
/// Begins a comment that holds JSON: a variable's [`Original`], or in the network's block its remark.
const NOTE: &str = "// sp:";

/// How a variable differs from what was written for it.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Original {
    /// By their stand-ins, so that a name which a user has since edited stays edited.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    name: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    states: BTreeMap<String, String>,
    /// The second state was added.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    padded: bool,
}
