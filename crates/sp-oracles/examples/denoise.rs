//! Cleans a speckled picture by a minimum cut.

use sp_oracles::cut::MinCut;
use sp_oracles::layout::{Layout, Neighbours};
use sp_oracles::sp_core::{Result, Structure};

const PICTURE: [&str; 6] = [
    "..........#.",
    ".#..######..",
    "....##.###..",
    "....######..",
    "..#.###.##..",
    "....######..",
];

fn main() -> Result<()> {
    let width = PICTURE[0].len();
    let cut = MinCut::new(Layout::grid(width, PICTURE.len(), Neighbours::Four)?);

    // A pixel gains by keeping its colour, and each two neighbours that differ lose.
    let gain = |pixel| if pixel == '#' { 1.0 } else { -1.0 };
    let mut scores = Vec::from_iter(PICTURE.concat().chars().map(gain));
    scores.resize(cut.num_parts(), -0.45);
    for (before, after) in PICTURE.iter().zip(cut.best(&scores)?.chunks(width)) {
        let after = String::from_iter(after.iter().map(|&is_set| if is_set { '#' } else { '.' }));
        println!("{before}   {after}");
    }
    Ok(())
}
