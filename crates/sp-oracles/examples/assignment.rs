//! Gives each of three drivers a different trip, in the least total time.

use sp_oracles::matching::Matching;
use sp_oracles::sp_core::{Result, Structure};

fn main() -> Result<()> {
    let (drivers, trips) = (["Ada", "Bob", "Eve"], ["airport", "harbour", "station", "zoo"]);
    let never = f64::INFINITY;
    let minutes = [[12.0, 30.0, 9.0, 25.0], [never, 28.0, 8.0, 40.0], [14.0, 19.0, 7.0, never]];

    // An oracle maximises, and −∞ forbids a pair.
    let scores = Vec::from_iter(minutes.as_flattened().iter().map(|minutes| -minutes));
    let matching = Matching::perfect(drivers.len(), trips.len())?;
    for (driver, trip) in matching.pairs(&matching.best(&scores)?) {
        println!("{} drives to the {}", drivers[driver], trips[trip]);
    }
    Ok(())
}
