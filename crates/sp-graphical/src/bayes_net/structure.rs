//! Arcs that the user knows.

use std::path::{Path, PathBuf};

use sp_core::Progress;
use sp_io::{Error, Input, Result, quoted};

use super::Dag;
use super::constraints::no_variable;
use crate::data::Names;
use crate::{Data, Net, Source, Variable};

const ARROW: &str = "->";

/// Arcs between named variables, and perhaps those variables' states.
#[derive(Debug, Clone, Default)]
pub struct Structure {
    /// With its line, if it comes from a list.
    arcs: Vec<([String; 2], u64)>,
    variables: Option<Vec<Variable>>,
    list: Option<PathBuf>,
}

impl Structure {
    /// Each arc goes from a parent to a child.
    pub fn from_arcs<S: Into<String>>(arcs: impl IntoIterator<Item = (S, S)>) -> Self {
        let arcs = arcs.into_iter().map(|(from, to)| ([from.into(), to.into()], 0));
        Self { arcs: arcs.collect(), ..Self::default() }
    }

    /// The arcs, variables and states of a Bayes net. Its probabilities play no part.
    pub fn of(net: &Net) -> Result<Self> {
        let dag = Dag::of(net).ok_or_else(|| {
            Error::new("this is a Markov net, which has no arcs").with_help("fit it with `sp mrf`")
        })?;
        let name = |v: u32| net.variables()[v as usize].name.as_str();
        let arcs = Self::from_arcs(dag.arcs().map(|(from, to)| (name(from), name(to))));
        Ok(Self { variables: Some(net.variables().to_vec()), ..arcs })
    }

    /// Reads a net in BIF or UAI, or lines such as `a -> b -> c` with `#` before comments.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (path, input) = (path.as_ref(), Input::from(&path));
        if input.is_stream() || !is_list(&input).unwrap_or(false) {
            return Self::of(&Net::load(path)?).map_err(|error| error.in_file(path));
        }
        let (mut lines, mut arcs) = (input.lines()?, Vec::new());
        while let Some(line) = lines.next_line()? {
            if is_comment(line.text) {
                continue;
            }
            let names = Vec::from_iter(line.text.split(ARROW).map(|name| name.trim().to_owned()));
            if names.len() < 2 || names.iter().any(String::is_empty) {
                let error = line.error(format!("{} is no arc", quoted(line.text)));
                return Err(error.with_help("write `PARENT -> CHILD`"));
            }
            let number = lines.line_number();
            arcs.extend(names.windows(2).map(|ends| ([ends[0].clone(), ends[1].clone()], number)));
        }
        Ok(Self { arcs, variables: None, list: Some(path.to_owned()) })
    }

    /// Whether the variables and their states are given, and not found in the data.
    pub fn declares_states(&self) -> bool {
        self.variables.is_some()
    }

    /// Reads rows to fit these arcs to, with the declared states if there are any.
    pub fn read_data(&self, source: impl Into<Source>, progress: &dyn Progress) -> Result<Data> {
        match &self.variables {
            Some(variables) => Data::read_for(source, variables, progress),
            None => Data::read(source, progress),
        }
    }

    pub(super) fn dag(&self, variables: &[Variable]) -> Result<Dag> {
        let names = Names::new(variables.iter().map(|variable| &variable.name));
        let mut dag = Dag::empty(variables.len());
        for ([from, to], line) in &self.arcs {
            let unknown = |name| match &self.list {
                Some(file) => no_variable(name, variables).at(file, *line),
                None => no_variable(name, variables),
            };
            let parent = names.find(from).ok_or_else(|| unknown(from))?;
            let parents = &mut dag.0[names.find(to).ok_or_else(|| unknown(to))? as usize];
            if !parents.contains(&parent) {
                parents.push(parent);
            }
        }
        dag.check(variables).map_err(|error| self.list.iter().fold(error, Error::in_file))?;
        Ok(dag)
    }
}

fn is_comment(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

/// A net's first line is a keyword or a comment that opens with a slash.
fn is_list(input: &Input) -> Result<bool> {
    let mut lines = input.lines()?;
    while let Some(line) = lines.next_line()? {
        if !is_comment(line.text) {
            let text = line.text.trim_start();
            return Ok(text.contains(ARROW) && !text.starts_with('/') && !text.contains('{'));
        }
    }
    Ok(false)
}
