//! Runs other programs, and measures their wall time and peak memory.

use std::io::read_to_string;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use wait4::Wait4;

/// What a finished program printed and used.
pub struct Run {
    pub stdout: String,
    pub seconds: f64,
    /// The largest resident set of the program or any of its children. Linux starts this count at
    /// the parent's own peak, so stream large inputs to disk rather than hold them here.
    pub peak_bytes: u64,
}

impl Run {
    /// The standard output, read as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.stdout)
            .with_context(|| format!("unexpected output: {}", self.stdout))
    }
}

/// Runs `command` to its end, with its standard error passed through. Failure is an error.
pub fn run(command: &mut Command) -> Result<Run> {
    let start = Instant::now();
    let spawned = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn();
    let mut child =
        spawned.with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let stdout = read_to_string(child.stdout.take().expect("it was piped"));
    let end = child.wait4()?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(end.status.success(), "{command:?} failed ({})", end.status);
    Ok(Run { stdout: stdout?, seconds, peak_bytes: end.rusage.maxrss })
}
