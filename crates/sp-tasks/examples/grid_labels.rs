//! Labels the cells of noisy grids, with a third of the training labels unknown.

use sp_tasks::Result;
use sp_tasks::custom::{Decoding, Edges, Examples, Features, Graph, Neighbours, Predictor};
use sp_tasks::sp_learn::Ssvm;

const SIDE: usize = 10;

/// A shore that runs down the grid, and a noisy reading of each cell.
fn coast(number: usize) -> Result<(Graph, Vec<&'static str>)> {
    let is_land = |cell: usize| cell % SIDE > 1 + number % 7;
    let noise = |cell: usize| (1.7 * (cell + 100 * number).pow(2) as f64).sin();
    let cells = || 0..SIDE * SIDE;
    let readings = Features::dense(cells().map(|cell| [f64::from(is_land(cell)) + noise(cell)]))?;
    let labels = cells().map(|cell| if is_land(cell) { "land" } else { "sea" }).collect();
    Ok((Graph::grid(SIDE, SIDE, Neighbours::Four, readings)?, labels))
}

fn main() -> Result<()> {
    let mut train = Vec::new();
    for number in 0..20 {
        let (grid, labels) = coast(number)?;
        let known = labels.iter().enumerate().map(|(cell, label)| (cell % 3 > 0).then_some(label));
        train.push(grid.with_partial_labels(known)?);
    }
    let builder = Predictor::builder().edges(Edges::Attractive);
    let predictor = builder.fit(&Examples::new(train), Ssvm::new().lambda(0.1))?;

    let (grid, labels) = coast(24)?;
    let found = predictor.decode(&grid, Decoding::default())?;
    let right = found.answer.iter().zip(&labels).filter(|(a, b)| a == *b).count();
    println!("{right} of {} cells right, by {}", labels.len(), found.oracle);
    Ok(())
}
