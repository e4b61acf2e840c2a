use std::fmt;

use serde::{Deserialize, Serialize};

/// A family of link features. An aligner uses all of them unless told otherwise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FeatureGroup {
    /// How much the two words keep to the same sentence pairs.
    Dice,
    /// The distance between their places in their sentences.
    Position,
    /// Edit distance, shared letters, capitals, digits and punctuation.
    Likeness,
    /// Whether the user's dictionary lists the pair.
    Dictionary,
    /// How frequent and how long the words are.
    Frequency,
    /// A weight for each common word, and for each pair of them.
    CommonWords,
    /// Dice of the neighbouring links.
    Neighbours,
    /// Dice relative to the best of its row and of its column.
    RelativeDice,
    /// Dice of the words' first letters.
    Prefixes,
    /// The posteriors of IBM Model 1.
    Model1,
    /// The posteriors of the HMM, for the link and its neighbours.
    Hmm,
    /// For each common word, whether it shares the link of a word beside it.
    Attachment,
}

impl FeatureGroup {
    /// Every group, from the simplest to the most elaborate.
    pub const ALL: &[Self] = &[
        Self::Dice,
        Self::Position,
        Self::Likeness,
        Self::Dictionary,
        Self::Frequency,
        Self::CommonWords,
        Self::Neighbours,
        Self::RelativeDice,
        Self::Prefixes,
        Self::Model1,
        Self::Hmm,
        Self::Attachment,
    ];
}

impl fmt::Display for FeatureGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Dice => "Dice",
            Self::Position => "position",
            Self::Likeness => "string likeness",
            Self::Dictionary => "dictionary",
            Self::Frequency => "frequency",
            Self::CommonWords => "common words",
            Self::Neighbours => "neighbours' Dice",
            Self::RelativeDice => "relative Dice",
            Self::Prefixes => "prefixes",
            Self::Model1 => "IBM Model 1",
            Self::Hmm => "HMM",
            Self::Attachment => "attachment",
        })
    }
}
