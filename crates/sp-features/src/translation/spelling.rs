//! A likeness of spellings that is cheap enough for every pair of words in the corpus.

use super::vocabulary::unaccented;

/// A word's pairs of adjacent letters, its start and end included, hashed into 64 bits.
#[derive(Debug, Clone, Copy, Default)]
pub struct Spelling(u64);

impl Spelling {
    pub(super) fn of(word: &str) -> Self {
        let (mut bits, mut previous) = (0, 0);
        for letter in unaccented(word).map(u64::from).chain([0]) {
            // Stored weights depend on this hash, so it is spelled out and must stay.
            let hash = (previous << 21 | letter).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            bits |= 1 << ((hash ^ hash >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 58);
            previous = letter;
        }
        Self(bits)
    }

    /// The Dice coefficient of the two sets.
    #[inline(always)]
    pub fn likeness(self, other: Self) -> f32 {
        let count = |bits: u64| bits.count_ones() as i32 as f32;
        2.0 * count(self.0 & other.0) / (count(self.0) + count(other.0))
    }
}
