//! The options that only one kind of problem has.

use clap::{Args, ValueEnum};
use sp_tasks::custom::{Decoding, Edges, Flow, Graph, Match, PredictorBuilder, Task};

use crate::options::moderate;

/// Implemented by each kind's own options of `train`.
pub trait Kind: Args {
    type Task: Task;
    /// Its own options of `predict`.
    type Asks: Args + Into<Decoding>;
    const CHOOSES_ORACLE: bool = false;

    fn apply<'a>(
        &self,
        builder: PredictorBuilder<'a, Self::Task>,
    ) -> PredictorBuilder<'a, Self::Task>;
}

#[derive(Args)]
pub struct MatchOptions {
    /// What a missed link costs, where a wrong one costs 1; more favours recall
    #[arg(long, value_name = "P", value_parser = moderate, default_value_t = 1.0, allow_negative_numbers = true)]
    missed_price: f64,
    /// Accept links that are not among the edges, and items with two links
    #[arg(long)]
    nearest_gold: bool,
}

#[derive(Args)]
pub struct MatchAsks {
    /// Add each edge's probability; needs a model trained with --learner crf
    #[arg(long)]
    probabilities: bool,
    /// Keep the input's links, and choose those of its other rows, or of its `unknown_rows`
    #[arg(long)]
    fixed: bool,
}

impl Kind for MatchOptions {
    type Task = Match;
    type Asks = MatchAsks;

    fn apply<'a>(&self, builder: PredictorBuilder<'a, Match>) -> PredictorBuilder<'a, Match> {
        builder.missed_price(self.missed_price).nearest_gold(self.nearest_gold)
    }
}

impl From<MatchAsks> for Decoding {
    fn from(asks: MatchAsks) -> Self {
        Self::default().probabilities(asks.probabilities).fixed(asks.fixed)
    }
}

#[derive(Args)]
pub struct FlowOptions {
    /// What a missed unit of flow costs, where a wrong one costs 1; more favours recall
    #[arg(long, value_name = "P", value_parser = moderate, default_value_t = 1.0, allow_negative_numbers = true)]
    missed_price: f64,
}

#[derive(Args)]
pub struct FlowAsks {}

impl Kind for FlowOptions {
    type Task = Flow;
    type Asks = FlowAsks;

    fn apply<'a>(&self, builder: PredictorBuilder<'a, Flow>) -> PredictorBuilder<'a, Flow> {
        builder.missed_price(self.missed_price)
    }
}

impl From<FlowAsks> for Decoding {
    fn from(_: FlowAsks) -> Self {
        Self::default()
    }
}

#[derive(Args)]
pub struct GraphOptions {
    /// What an edge feature says about the labels at its ends
    #[arg(long, value_name = "KIND", default_value = "directed", ignore_case = true)]
    edges: EdgeKind,
    /// Take every label as a class, even `?` and those that differ only in letter case
    #[arg(long)]
    literal_labels: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum EdgeKind {
    /// A weight for each label at the first end with each at the second
    Directed,
    /// The same, whichever end comes first
    Symmetric,
    /// One cost for labels that differ; with two labels, every graph is then solved exactly
    Attractive,
}

#[derive(Args)]
pub struct GraphAsks {
    /// Add each node's probability of each label; needs a model trained with --learner crf
    #[arg(long)]
    probabilities: bool,
    /// Keep the input's labels, and choose those that are null
    #[arg(long)]
    fixed: bool,
}

impl Kind for GraphOptions {
    type Task = Graph;
    type Asks = GraphAsks;
    const CHOOSES_ORACLE: bool = true;

    fn apply<'a>(&self, builder: PredictorBuilder<'a, Graph>) -> PredictorBuilder<'a, Graph> {
        builder.literal_labels(self.literal_labels).edges(match self.edges {
            EdgeKind::Directed => Edges::Directed,
            EdgeKind::Symmetric => Edges::Symmetric,
            EdgeKind::Attractive => Edges::Attractive,
        })
    }
}

impl From<GraphAsks> for Decoding {
    fn from(asks: GraphAsks) -> Self {
        Self::default().probabilities(asks.probabilities).fixed(asks.fixed)
    }
}
