//! The options that several verbs share.

use clap::{Args, ValueEnum};
use sp_tasks::track::{Benchmark, Boxes};

#[derive(Args)]
pub struct BoxesOption {
    /// What columns 5 and 6 hold [default: sizes, and boxes that look like corners are refused]
    #[arg(long, value_name = "FORM", ignore_case = true)]
    boxes: Option<BoxesName>,
}

#[derive(Clone, Copy, ValueEnum)]
enum BoxesName {
    /// A box's width and height
    Sizes,
    /// Its right and bottom
    Corners,
}

impl BoxesOption {
    pub fn given(&self) -> Option<Boxes> {
        self.boxes.map(|name| match name {
            BoxesName::Sizes => Boxes::Sizes,
            BoxesName::Corners => Boxes::Corners,
        })
    }
}

#[derive(Args)]
pub struct BenchmarkOption {
    /// Whose rules say which rows of the ground truth count [default: from its name and classes]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    benchmark: Option<BenchmarkName>,
}

#[derive(Clone, Copy, ValueEnum)]
enum BenchmarkName {
    /// All rows that are not flagged 0
    Mot15,
    /// Pedestrians alone, and boxes on distractors are forgiven; also MOT16's
    #[value(alias = "mot16")]
    Mot17,
    /// The same, with vehicles that have no motor among the distractors
    Mot20,
}

impl BenchmarkOption {
    pub fn given(&self) -> Option<Benchmark> {
        self.benchmark.map(|name| match name {
            BenchmarkName::Mot15 => Benchmark::Mot15,
            BenchmarkName::Mot17 => Benchmark::Mot17,
            BenchmarkName::Mot20 => Benchmark::Mot20,
        })
    }
}
