//! The options of every `train`, and its report.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use sp_io::{Output, Result};
use sp_learn::{Learner, Perceptron, Ssvm, Summary};

use crate::options::{ThreadsOption, count, positive};
use crate::{Failure, report};

#[derive(Args)]
pub struct TrainOptions {
    /// The model file to write
    #[arg(long, short, value_name = "FILE")]
    pub model: PathBuf,
    /// Print how training went as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: ThreadsOption,
    #[command(flatten)]
    learning: LearnerOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Learning")]
struct LearnerOptions {
    /// The learner [default: the one that the other options imply, else the task's choice]
    #[arg(long)]
    learner: Option<LearnerName>,
    /// ssvm: how its objective is minimised
    #[arg(long)]
    solver: Option<Solver>,
    /// ssvm: λ in λ/2 ‖w‖² + mean loss, or `auto` to pick it on held-out data [default: auto]
    #[arg(long, value_name = "L", value_parser = lambda, allow_negative_numbers = true)]
    lambda: Option<Lambda>,
    /// ssvm: the same as --lambda 1/C
    #[arg(short = 'C', value_parser = positive, conflicts_with = "lambda", allow_negative_numbers = true)]
    c: Option<f64>,
    /// ssvm: stop at this duality gap, however many passes it takes [default: 1% of the objective]
    #[arg(long, value_name = "T", value_parser = positive, allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// perceptron: the size of each update [default: 1]
    #[arg(long, value_name = "S", value_parser = positive, allow_negative_numbers = true)]
    step_size: Option<f64>,
    /// perceptron: keep the last weights, not the mean of all
    #[arg(long)]
    no_averaging: bool,
    /// The most passes over the examples
    #[arg(long, value_name = "N", value_parser = count)]
    max_passes: Option<usize>,
    /// Seeds every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum LearnerName {
    /// The structured perceptron
    Perceptron,
    /// The structured SVM
    Ssvm,
}

#[derive(Clone, Copy, ValueEnum)]
enum Solver {
    /// Block-coordinate Frank–Wolfe, which certifies a duality gap
    FrankWolfe,
}

#[derive(Clone, Copy)]
enum Lambda {
    Auto,
    Fixed(f64),
}

fn lambda(text: &str) -> Result<Lambda, String> {
    if text.eq_ignore_ascii_case("auto") {
        return Ok(Lambda::Auto);
    }
    positive(text).map(Lambda::Fixed).map_err(|expected| expected + ", or `auto`")
}

impl TrainOptions {
    /// Does all that can fail before the long part, and returns the learners to choose among.
    pub fn prepare<'a>(
        &self,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Vec<Learner>, Failure> {
        let learners = self.learning.learners()?;
        if self.model == Path::new("-") {
            return Err(Failure::WrongCall(
                "--model needs a file: standard output carries the report".into(),
            ));
        }
        Output::check(&self.model, inputs)?;
        self.threads.apply()?;
        Ok(learners)
    }

    /// Prints the model's settings and how training went.
    pub fn report(&self, settings: &[(String, String)], summary: &Summary) -> Result<()> {
        let mut out = Output::stdout();
        if self.json {
            writeln!(out, "{}", serde_json::json!(summary))?;
        } else {
            report::table(&mut out, settings)?;
            writeln!(out, "\nWrote {}.", self.model.display())?;
        }
        out.commit()
    }
}

impl LearnerOptions {
    /// Every learner that all the given options belong to.
    fn learners(&self) -> Result<Vec<Learner>, Failure> {
        use LearnerName::{Perceptron, Ssvm};
        let claims: [(bool, &str, &[LearnerName]); 8] = [
            (self.learner == Some(Perceptron), "--learner perceptron", &[Perceptron]),
            (self.learner == Some(Ssvm), "--learner ssvm", &[Ssvm]),
            (self.solver.is_some(), "--solver", &[Ssvm]),
            (self.lambda.is_some(), "--lambda", &[Ssvm]),
            (self.c.is_some(), "-C", &[Ssvm]),
            (self.tolerance.is_some(), "--tolerance", &[Ssvm]),
            (self.step_size.is_some(), "--step-size", &[Perceptron]),
            (self.no_averaging, "--no-averaging", &[Perceptron]),
        ];
        let mut names = vec![Ssvm, Perceptron];
        let mut earlier = Vec::new();
        for (_, option, owners) in claims.into_iter().filter(|(given, ..)| *given) {
            names.retain(|name| owners.contains(name));
            if names.is_empty() {
                let owners =
                    Vec::from_iter(owners.iter().map(|&name| self.build(name).to_string()))
                        .join(" and ");
                let earlier = earlier.join(" and ");
                return Err(Failure::WrongCall(format!(
                    "{option} belongs to the {owners} learner, so it cannot go with {earlier}"
                )));
            }
            earlier.push(option);
        }
        Ok(names.into_iter().map(|name| self.build(name)).collect())
    }

    fn build(&self, name: LearnerName) -> Learner {
        match name {
            LearnerName::Perceptron => {
                let learner = Perceptron::new().seed(self.seed).averaged(!self.no_averaging);
                let learner = set(learner, self.step_size, Perceptron::step_size);
                set(learner, self.max_passes, Perceptron::max_passes).into()
            }
            LearnerName::Ssvm => {
                let lambda = match self.lambda {
                    Some(Lambda::Fixed(lambda)) => Some(lambda),
                    Some(Lambda::Auto) | None => self.c.map(f64::recip),
                };
                let learner = set(Ssvm::new().seed(self.seed), lambda, Ssvm::lambda);
                let learner = set(learner, self.tolerance, Ssvm::tolerance);
                set(learner, self.max_passes, Ssvm::max_passes).into()
            }
        }
    }
}

/// Calls a builder's method if its option was given.
pub fn set<B, T>(builder: B, value: Option<T>, method: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => method(builder, value),
        None => builder,
    }
}
