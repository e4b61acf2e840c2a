//! `sp inspect`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde_json::{Value, json};
use sp_io::{Error, ModelFile, Output, Result, quoted};

use crate::{Task, report};

#[derive(Args)]
pub struct Inspect {
    /// The model file
    model: PathBuf,
    /// Show this many weights, the largest first
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// What a task says of one of its models.
pub struct Contents {
    pub settings: Vec<(String, String)>,
    pub weights: Vec<(String, f64)>,
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        let file = ModelFile::open(&self.model)?;
        let task = Task::from_str(file.task(), false).map_err(|_| {
            let error =
                Error::new(format!("this is a model of an unknown task, {}", quoted(file.task())));
            error.in_file(&self.model).with_help("a newer sp may know it")
        })?;
        let Contents { settings, mut weights } = task.describe(&file)?;
        let all = weights.len();
        weights.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        weights.truncate(self.top);

        let mut out = Output::stdout();
        if self.json {
            let (task, format, settings) =
                (file.task(), file.version(), Value::from_iter(settings));
            writeln!(
                out,
                "{}",
                json!({ "task": task, "format": format, "settings": settings, "weights": weights })
            )?;
        } else {
            let mut rows = vec![
                ("task".into(), file.task().into()),
                ("format".into(), file.version().to_string()),
            ];
            rows.extend(settings);
            report::table(&mut out, &rows)?;
            writeln!(out, "\nThe largest {} of {all} weights:", weights.len())?;
            for (name, weight) in &weights {
                // Names hold users' words, which must not reach the terminal as commands.
                writeln!(out, "{weight:10.4}  {}", name.replace(char::is_control, "\u{fffd}"))?;
            }
        }
        out.commit()
    }
}
