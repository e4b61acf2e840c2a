//! From options to learners. Each option belongs to some learners, and so rules out the others.

use clap::{Args, ValueEnum};
use sp_learn::{Crf, CrfSolver, Learner, Perceptron, Perturbed, Ssvm, SsvmSolver};

use super::set;
use crate::Failure;
use crate::options::{count, moderate, positive};

#[derive(Args)]
#[command(next_help_heading = "Learning")]
pub struct LearnerOptions {
    /// The learner [default: the one that the other options imply, else the task's choice]
    #[arg(long, ignore_case = true)]
    learner: Option<Name>,
    /// How the objective is minimised [default: lbfgs or frank-wolfe]
    #[arg(long, ignore_case = true)]
    solver: Option<Solver>,
    /// λ in λ/2 ‖w‖² + mean loss, or `auto` to pick it on held-out data [default: the task's]
    #[arg(long, value_name = "L", value_parser = lambda, allow_negative_numbers = true)]
    lambda: Option<Lambda>,
    /// The same as --lambda 1/C
    #[arg(short = 'C', value_parser = positive, conflicts_with = "lambda", allow_negative_numbers = true)]
    c: Option<f64>,
    /// Stop this close to the optimum, however many passes it takes; for ssvm, the duality gap
    #[arg(long, value_name = "T", value_parser = positive, allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// crf: add S ‖w‖₁ to the objective, which sets many weights to zero
    #[arg(long, value_name = "S", value_parser = penalty, allow_negative_numbers = true)]
    l1: Option<f64>,
    /// ssvm: allow no slack, and fail if the examples cannot be separated
    #[arg(long, conflicts_with_all = ["lambda", "c", "patience"])]
    hard_margin: bool,
    /// perceptron: the size of each update [default: 1]
    #[arg(long, value_name = "S", value_parser = moderate, allow_negative_numbers = true)]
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
enum Name {
    /// The structured perceptron
    Perceptron,
    /// The conditional random field
    Crf,
    /// The structured SVM
    Ssvm,
    /// The perturbed argmax (Fenchel–Young loss)
    Perturbed,
    /// tag: a hidden Markov model, by counting
    Hmm,
    /// classify: naive Bayes, by counting
    NaiveBayes,
}

/// A model that one task learns by counting.
#[derive(Clone, Copy)]
pub enum Generative {
    Hmm,
    NaiveBayes,
}

#[derive(Clone, Copy, ValueEnum)]
enum Solver {
    /// crf: L-BFGS
    Lbfgs,
    /// crf: averaged stochastic gradient descent
    Sgd,
    /// ssvm: block-coordinate Frank–Wolfe
    FrankWolfe,
    /// ssvm: cutting planes with a slack for each example
    #[value(alias = "n-slack")]
    CuttingPlane,
    /// ssvm: cutting planes with one slack
    #[value(alias = "1-slack")]
    OneSlack,
    /// ssvm: averaged stochastic subgradient descent
    Subgradient,
    /// ssvm: averaged subgradient descent, one step a pass
    BatchSubgradient,
}

impl Solver {
    fn of_crf(self) -> Option<CrfSolver> {
        match self {
            Self::Lbfgs => Some(CrfSolver::Lbfgs),
            Self::Sgd => Some(CrfSolver::Sgd),
            _ => None,
        }
    }

    fn of_ssvm(self) -> Option<SsvmSolver> {
        match self {
            Self::Lbfgs | Self::Sgd => None,
            Self::FrankWolfe => Some(SsvmSolver::FrankWolfe),
            Self::CuttingPlane => Some(SsvmSolver::CuttingPlane),
            Self::OneSlack => Some(SsvmSolver::OneSlack),
            Self::Subgradient => Some(SsvmSolver::Subgradient),
            Self::BatchSubgradient => Some(SsvmSolver::BatchSubgradient),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Lambda {
    Auto,
    Fixed(f64),
}

/// Whether zero will do is the learner's to say.
fn penalty(text: &str) -> Result<f64, String> {
    if text.parse() == Ok(0.0) { Ok(0.0) } else { positive(text) }
}

fn lambda(text: &str) -> Result<Lambda, String> {
    if text.eq_ignore_ascii_case("auto") {
        return Ok(Lambda::Auto);
    }
    penalty(text).map(Lambda::Fixed).map_err(|expected| expected + ", or `auto`")
}

fn spelled(value: &impl ValueEnum) -> String {
    value.to_possible_value().expect("no value is skipped").get_name().to_owned()
}

impl LearnerOptions {
    pub fn wants_auto_lambda(&self) -> bool {
        self.lambda == Some(Lambda::Auto)
    }

    /// Every learner that all the given options belong to; none, for the task's generative model.
    pub fn learners(&self, generative: Option<Generative>) -> Result<Vec<Learner>, Failure> {
        let mut names = vec![Name::Ssvm, Name::Crf, Name::Perceptron, Name::Perturbed];
        names.extend(generative.map(|generative| match generative {
            Generative::Hmm => Name::Hmm,
            Generative::NaiveBayes => Name::NaiveBayes,
        }));
        let mut earlier = Vec::new();
        for (option, owners) in self.claims() {
            names.retain(|name| owners.contains(name));
            if names.is_empty() {
                let owners = Vec::from_iter(owners.iter().map(spelled)).join(" or ");
                return Err(Failure::WrongCall(match earlier.join(" and ").as_str() {
                    "" => format!("{option} belongs to another task"),
                    earlier => format!(
                        "{option} belongs to the {owners} learner, so it cannot go with {earlier}"
                    ),
                }));
            }
            earlier.push(option);
        }
        let learners = Vec::from_iter(names.into_iter().filter_map(|name| self.build(name)));
        let checked = learners.iter().try_for_each(Learner::check);
        checked.map(|()| learners).map_err(|error| Failure::WrongCall(error.to_string()))
    }

    /// Each option that was given, with the learners that it belongs to.
    fn claims(&self) -> Vec<(String, Vec<Name>)> {
        use Name::{Crf, Perceptron, Perturbed, Ssvm};
        let learner =
            self.learner.map(|name| (format!("--learner {}", spelled(&name)), vec![name]));
        let solver = self.solver.map(|solver| {
            let owner = if solver.of_crf().is_some() { Crf } else { Ssvm };
            (format!("--solver {}", spelled(&solver)), vec![owner])
        });
        let flags: [(bool, &str, &[Name]); 8] = [
            (self.lambda.is_some(), "--lambda", &[Crf, Ssvm, Perturbed]),
            (self.c.is_some(), "-C", &[Crf, Ssvm, Perturbed]),
            (self.tolerance.is_some(), "--tolerance", &[Crf, Ssvm, Perturbed]),
            (self.l1.is_some(), "--l1", &[Crf]),
            (self.hard_margin, "--hard-margin", &[Ssvm]),
            (self.step_size.is_some(), "--step-size", &[Perceptron]),
            (self.no_averaging, "--no-averaging", &[Perceptron]),
            (self.max_passes.is_some(), "--max-passes", &[Perceptron, Crf, Ssvm, Perturbed]),
        ];
        let given = flags.into_iter().filter(|(given, ..)| *given);
        let given = given.map(|(_, option, owners)| (option.to_owned(), owners.to_vec()));
        learner.into_iter().chain(solver).chain(given).collect()
    }

    fn build(&self, name: Name) -> Option<Learner> {
        let lambda = match self.lambda {
            Some(Lambda::Fixed(lambda)) => Some(lambda),
            Some(Lambda::Auto) | None => self.c.map(f64::recip),
        };
        macro_rules! with_objective {
            ($kind:ident) => {{
                let learner = set($kind::new().seed(self.seed), self.max_passes, $kind::max_passes);
                set(set(learner, lambda, $kind::lambda), self.tolerance, $kind::tolerance)
            }};
        }
        Some(match name {
            Name::Perceptron => {
                let learner = Perceptron::new().seed(self.seed).averaged(!self.no_averaging);
                let learner = set(learner, self.step_size, Perceptron::step_size);
                set(learner, self.max_passes, Perceptron::max_passes).into()
            }
            Name::Crf => {
                let crf = set(with_objective!(Crf), self.l1, Crf::l1);
                set(crf, self.solver.and_then(Solver::of_crf), Crf::solver).into()
            }
            Name::Ssvm => {
                let ssvm =
                    set(with_objective!(Ssvm), self.solver.and_then(Solver::of_ssvm), Ssvm::solver);
                if self.hard_margin { ssvm.hard_margin() } else { ssvm }.into()
            }
            Name::Perturbed => with_objective!(Perturbed).into(),
            Name::Hmm | Name::NaiveBayes => return None,
        })
    }
}
