//! Generated days of weather and what was worn, for `sp demo classify` and for tests.

use std::fmt::Write;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sp_io::Input;

use super::Source;

/// A table with the features `temperature`, `wind` and `sky`, and two columns to predict: `travel`,
/// one of three classes, and `gear`, a set with `+` between its labels.
pub fn table(days: usize, seed: u64) -> String {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut text = String::from("temperature,wind,sky,travel,gear\n");
    for _ in 0..days {
        let temperature = random.random_range(-5.0..32.0_f64);
        let wind = random.random_range(0..50);
        let sky = ["clear", "cloudy", "rain"][random.random_range(0..3)];
        let felt = temperature - f64::from(wind) / 5.0 + random.random_range(-3.0..3.0);
        let travel = match sky {
            _ if felt < 2.0 || (sky == "rain" && felt < 20.0) => "bus",
            _ if f64::from(wind) + random.random_range(-4.0..4.0) < 25.0 => "bike",
            _ => "walk",
        };
        // Rain calls for exactly one of three things, and the weather does not say which.
        let cover = ["umbrella", "umbrella", "hood", "hood", "poncho"][random.random_range(0..5)];
        let gear = [("coat", felt < 8.0), (cover, sky == "rain"), ("hat", sky == "clear")];
        let gear = Vec::from_iter(gear.iter().filter(|(_, worn)| *worn).map(|(name, _)| *name));
        writeln!(text, "{temperature:.1},{wind},{sky},{travel},{}", gear.join("+"))
            .expect("a string grows");
    }
    text
}

/// That table, to predict `travel`.
pub fn travel(days: usize, seed: u64) -> Source {
    Source::from(Input::text("days", &table(days, seed))).label("travel").ignore("gear")
}

/// That table, to predict `gear`.
pub fn gear(days: usize, seed: u64) -> Source {
    let source = Source::from(Input::text("days", &table(days, seed)));
    source.label("gear").label_separator('+').ignore("travel")
}
