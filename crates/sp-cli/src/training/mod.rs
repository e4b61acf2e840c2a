//! The options of every `train`, and its report.

mod interrupt;
mod launcher;
mod learners;
#[cfg(feature = "mpi")]
pub mod ranks;

#[cfg(not(feature = "mpi"))]
pub mod ranks {
    use crate::{Failure, Farewell};

    pub fn join(_: &[&std::path::PathBuf]) -> Result<&'static dyn sp_learn::Workers, Failure> {
        let error =
            sp_io::Error::new("this build has no MPI, so it cannot train with --distributed");
        let help = "install Open MPI and libclang, then `cargo install --path crates/sp-cli --locked --features mpi`";
        Err(error.with_help(help).into())
    }

    pub fn leave(own: Farewell) -> std::process::ExitCode {
        own.say()
    }
}

use std::path::{Path, PathBuf};

use clap::Args;
use sp_core::Progress;
use sp_io::{Error, ModelFile, Output, Result};
use sp_learn::{Alone, Learner, Workers};
use sp_tasks::Training;

use self::interrupt::Interruptible;
use self::launcher::Launcher;
pub use self::learners::Generative;
use self::learners::LearnerOptions;
use crate::html::{self, ReportOption, Reviewed};
use crate::options::{ThreadsOption, count};
use crate::trained::Trained;
use crate::{Failure, report};

#[derive(Args)]
pub struct TrainOptions {
    /// The model file to write
    #[arg(long, short, value_name = "FILE")]
    model: PathBuf,
    /// Let --model, --checkpoint and --report replace files that `sp` did not write
    #[arg(long)]
    force: bool,
    /// Print how training went as one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    report: ReportOption,
    #[command(flatten)]
    threads: ThreadsOption,
    #[command(flatten)]
    learning: LearnerOptions,
    /// Stop when the error on --dev has not fallen for N passes, and keep the best weights
    #[arg(long, value_name = "N", value_parser = count, requires = "dev", help_heading = "Learning")]
    patience: Option<usize>,
    /// Keep a checkpoint in this file as training goes on [default: MODEL.checkpoint, on Ctrl-C]
    #[arg(long, value_name = "FILE", help_heading = "Learning")]
    checkpoint: Option<PathBuf>,
    /// Go on from the checkpoint, if there is one
    #[arg(long, help_heading = "Learning")]
    resume: bool,
    /// Share the examples among the processes of `mpirun` or `srun`; needs a build with MPI
    #[arg(long, help_heading = "Learning")]
    distributed: bool,
}

/// One run of `train`.
pub struct Session<'a> {
    options: &'a TrainOptions,
    /// Empty for a generative model.
    learners: Vec<Learner>,
    progress: Interruptible,
    ranks: Option<&'static dyn Workers>,
}

impl TrainOptions {
    /// Does all that can fail before the long part.
    pub fn prepare<'a>(
        &self,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Session<'_>, Failure> {
        self.start(None, inputs.into_iter().collect())
    }

    /// The same, for a task that also has a generative model.
    pub fn prepare_with<'a>(
        &self,
        generative: Generative,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Session<'_>, Failure> {
        self.start(Some(generative), inputs.into_iter().collect())
    }

    fn start(
        &self,
        generative: Option<Generative>,
        inputs: Vec<&PathBuf>,
    ) -> Result<Session<'_>, Failure> {
        // MPI sets some of the launcher's variables itself when it starts alone.
        let launcher = Launcher::from_env();
        let ranks = self.distributed.then(|| ranks::join(&inputs)).transpose()?;
        ranks.map(|ranks| launcher.check(ranks.count())).transpose()?;
        let learners = self.learning.learners(generative)?;
        if self.distributed {
            let adapted = learners.iter().try_for_each(|learner| learner.distributed().check());
            adapted.map_err(|error| Failure::WrongCall(error.to_string()))?;
        }
        let checkpoint = self.checkpoint_path();
        let wrong = if [&self.model, &checkpoint].iter().any(|path| *path == Path::new("-")) {
            Some("--model and --checkpoint need files: standard output carries the report")
        } else if self.checkpoint.is_some()
            && std::path::absolute(&checkpoint).ok() == std::path::absolute(&self.model).ok()
        {
            Some("--checkpoint and --model name the same file")
        } else if learners.is_empty() && (self.checkpoint.is_some() || self.resume) {
            Some("a model that is learned by counting has no checkpoints")
        } else if learners.is_empty() && self.distributed {
            Some(
                "a model that is learned by counting takes one pass, and has no use for --distributed",
            )
        } else {
            None
        };
        wrong.map_or(Ok(()), |message| Err(Failure::WrongCall(message.into())))?;
        let is_first = ranks.is_none_or(|ranks| ranks.rank() == 0);
        if is_first {
            self.check_outputs(&inputs)?;
        }
        self.threads.apply()?;
        let progress = Interruptible::new(is_first)?;
        if let (None, Some(sign)) = (ranks, launcher.contradicts(1)) {
            progress.warn(&format!(
                "the job has several processes ({sign}); without --distributed, this one trains on all the examples by itself"
            ));
        }
        Ok(Session { options: self, learners, progress, ranks })
    }

    fn check_outputs(&self, inputs: &[&PathBuf]) -> Result<()> {
        let (inputs, checkpoint) = (|| inputs.iter().copied(), self.checkpoint_path());
        Output::check(&self.model, inputs())?;
        if self.force {
            self.report.check_forced(inputs(), [&self.model, &checkpoint])?;
        } else {
            ModelFile::check_replaceable(&self.model)?;
            self.report.check(inputs(), [&self.model, &checkpoint])?;
        }
        if !self.keeps_checkpoint() && !self.resume {
            return Ok(());
        }
        Output::check(&checkpoint, inputs().chain([&self.model]))?;
        match ModelFile::check_replaceable(&checkpoint) {
            // Training itself never replaces such a file.
            Err(_) if self.force => {
                std::fs::remove_file(&checkpoint).map_err(|error| Error::io(&checkpoint, error))
            }
            checked => checked,
        }
    }

    /// When one rank is killed, the others get no time to write one.
    fn keeps_checkpoint(&self) -> bool {
        self.checkpoint.is_some() || self.distributed
    }

    fn checkpoint_path(&self) -> PathBuf {
        self.checkpoint.clone().unwrap_or_else(|| self.model.with_added_extension("checkpoint"))
    }
}

impl Session<'_> {
    pub fn progress(&self) -> &dyn Progress {
        &self.progress
    }

    pub fn workers(&self) -> &dyn Workers {
        self.ranks.unwrap_or(&Alone)
    }

    /// Whether another rank saves the model and reports.
    pub fn is_silent(&self) -> bool {
        self.workers().rank() > 0
    }

    pub fn is_generative(&self) -> bool {
        self.learners.is_empty()
    }

    pub fn training(&self) -> Training<'_> {
        let options = self.options;
        let mut training = if self.is_generative() {
            Training::new()
        } else {
            Training::among(self.learners.clone())
        };
        training = match options.keeps_checkpoint() {
            true => training.checkpoint(options.checkpoint_path()),
            false => training.checkpoint_on_stop(options.checkpoint_path()),
        };
        training = set(training, self.ranks, |training, ranks| training.workers(ranks));
        if options.learning.wants_auto_lambda() {
            training = training.auto_lambda();
        }
        if options.report.is_wanted() {
            training = training.trace();
        }
        if options.resume {
            training = training.resume();
        }
        set(training, options.patience, Training::patience).progress(self.progress())
    }

    /// Saves the model, and says how training went. The model comes first, so that a report that
    /// fails loses nothing.
    pub fn finish(
        self,
        model: &impl Trained,
        review: impl FnOnce() -> Result<Option<Reviewed>>,
    ) -> Result<()> {
        if self.is_silent() {
            return Ok(());
        }
        let Self { options, progress, .. } = self;
        let (settings, summary) = (model.describe(), model.summary());
        let save = if options.force { ModelFile::save_over } else { ModelFile::save };
        save(&model.to_model_file()?, &options.model)?;
        progress.stop_listening();
        options.report.write(&format!("Training {}", options.model.display()), |page| {
            progress.stage("writing the report", None);
            let reviewed = review()?;
            page.facts(&settings);
            html::history(page, summary);
            html::weights(page, model.named_weights());
            reviewed.inspect(|reviewed| reviewed.show(page));
            Ok(())
        })?;
        drop(progress);
        if (options.resume || options.distributed) && options.checkpoint.is_none() {
            // The checkpoint that nobody asked for has served. If it stays, no harm is done.
            let _ = std::fs::remove_file(options.checkpoint_path());
        }
        let mut out = Output::stdout();
        if options.json {
            let mut object = serde_json::json!(summary);
            if summary.passes == 0 {
                // Counting has no objective.
                object["objective"].take();
            }
            writeln!(out, "{object}")?;
        } else {
            report::table(&mut out, &settings)?;
            writeln!(out, "\nWrote {}.", options.model.display())?;
        }
        out.commit()
    }
}

/// Calls a builder's method if its option was given.
pub fn set<B, T>(builder: B, value: Option<T>, method: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => method(builder, value),
        None => builder,
    }
}
