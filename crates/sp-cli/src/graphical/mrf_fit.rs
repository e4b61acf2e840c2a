//! `sp mrf fit`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde_json::{Value, json};
use sp_graphical::markov_net::{Builder, Cliques, Criterion, Fitted};
use sp_graphical::{DEFAULT_MAX_MEMORY, Data};
use sp_io::{Input, Output, Result};

use super::{DataOptions, page};
use crate::html::{self, ReportOption};
use crate::options::{ThreadsOption, count, positive};
use crate::progress::Bar;
use crate::report;
use crate::training::set;

#[derive(Args)]
pub struct Fit {
    /// A table with a column for each variable; an empty cell is missing
    data: PathBuf,
    /// The net to write: a model file, or UAI if the name ends in .uai
    #[arg(long, short, value_name = "FILE")]
    model: PathBuf,
    /// A file of cliques, one a line, or `complete` for all pairs [default: they are learned]
    #[arg(long, value_name = "EDGES")]
    structure: Option<PathBuf>,
    /// The most variables in one learned interaction [default: 4]
    #[arg(long, value_name = "N", value_parser = count, conflicts_with = "structure")]
    max_order: Option<usize>,
    /// What the weights maximise [default: the likelihood, unless its junction tree is large]
    #[arg(long, ignore_case = true)]
    criterion: Option<CriterionName>,
    /// λ in λ/2 ‖w‖² − mean log-likelihood [default: 1 / rows]
    #[arg(long, value_name = "L", value_parser = positive, allow_negative_numbers = true)]
    lambda: Option<f64>,
    /// Stop this close to the optimum, however many passes it takes [default: 1e-7 of it]
    #[arg(long, value_name = "T", value_parser = positive, allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// The most iterations of L-BFGS [default: 1000]
    #[arg(long, value_name = "N", value_parser = count)]
    max_passes: Option<usize>,
    /// Seeds the held-out rows and the drawing of missing cells
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    threads: ThreadsOption,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    report: ReportOption,
    #[command(flatten, next_help_heading = "The table")]
    table: DataOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum CriterionName {
    Likelihood,
    PseudoLikelihood,
}

impl Fit {
    pub fn run(self) -> Result<()> {
        let inputs = self.structure.iter().chain([&self.data]);
        Output::check(&self.model, inputs.clone())?;
        self.report.check(inputs, [&self.model])?;
        self.threads.apply()?;
        let bar = Bar::new();
        let data = self.table.read(&self.data, &bar)?;
        let cliques = self.structure.as_ref().map(|path| self.cliques(path, &data)).transpose()?;
        let criterion = self.criterion.map(|name| match name {
            CriterionName::Likelihood => Criterion::Likelihood,
            CriterionName::PseudoLikelihood => Criterion::PseudoLikelihood,
        });
        let mut builder = set(Builder::new().seed(self.seed), cliques, Builder::structure);
        builder = set(builder, criterion, Builder::criterion);
        builder = set(builder, self.max_order, Builder::max_order);
        builder = set(builder, self.lambda, Builder::lambda);
        builder = set(builder, self.tolerance, Builder::tolerance);
        builder = set(builder, self.max_passes, Builder::max_passes);
        let fitted = builder.fit(&data, &bar)?;
        drop(bar);
        fitted.net.save(&self.model)?;
        let facts = facts(&data, &fitted);
        self.report.write(&format!("Fitting {}", self.model.display()), |page| {
            page.facts(&report::as_text(&facts));
            html::history(page, &fitted.summary);
            page::fitted(page, &fitted.net, &data, DEFAULT_MAX_MEMORY)
        })?;
        super::print_facts(&self.model, &facts, self.json)
    }

    fn cliques(&self, path: &Path, data: &Data) -> Result<Cliques> {
        if path.as_os_str().eq_ignore_ascii_case("complete") {
            return Ok(Cliques::all_pairs(data.variables().len()));
        }
        Cliques::read(Input::from(path).encoding(self.table.encoding()), data.variables())
    }
}

fn facts(data: &Data, fitted: &Fitted) -> Vec<(&'static str, Value)> {
    let Fitted { net, summary, criterion, lambda, .. } = fitted;
    let (variables, scopes) = (data.variables().len(), net.graph().scopes());
    let is_pseudo = *criterion == Criterion::PseudoLikelihood;
    vec![
        ("rows", json!(data.len())),
        ("variables", json!(variables)),
        ("missing_cells", json!(data.holes())),
        ("interactions", json!(scopes.len() - variables)),
        ("largest_interaction", json!(scopes.iter().map(Vec::len).max())),
        ("weights", json!(summary.weights)),
        ("criterion", json!(if is_pseudo { "pseudo-likelihood" } else { "likelihood" })),
        ("lambda", json!(lambda)),
        ("objective", json!(summary.objective)),
        ("passes", json!(summary.passes)),
        ("converged", json!(summary.converged)),
        ("exact", json!(summary.exact)),
        ("seconds", json!(summary.seconds)),
    ]
}
