//! The virtual environment under `target/` that holds the Python peers.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::run;
use crate::workspace::Workspace;

pub struct Python {
    programs: PathBuf,
    drivers: PathBuf,
}

impl Python {
    /// The environment, with `packages` at the versions of `xtask/peers/constraints.txt`.
    pub fn with(workspace: &Workspace, packages: &[&str]) -> Result<Self> {
        let venv = workspace.cache().join("venv");
        let python =
            Self { programs: venv.join("bin"), drivers: workspace.root.join("xtask/peers") };
        if !python.programs.join("pip").exists() {
            run(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&venv))
                .context("the peers need Python 3.11 or later, with its venv module")?;
        }
        let mut pip = python.program("pip");
        pip.args(["install", "--quiet", "--disable-pip-version-check", "--constraint"]);
        run(pip.arg(python.drivers.join("constraints.txt")).args(packages))?;
        Ok(python)
    }

    /// A program that a package has installed.
    pub fn program(&self, name: &str) -> Command {
        Command::new(self.programs.join(name))
    }

    /// A script of `xtask/peers/`.
    pub fn driver(&self, name: &str) -> Command {
        let mut command = self.program("python");
        command.arg(self.drivers.join(name));
        command
    }
}
