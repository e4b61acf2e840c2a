//! A Markov net as a model file, which keeps its names and every bit of its scores.

use sp_io::{ModelFile, Result};

use crate::{Net, Variable};

const TASK: &str = "mrf";

impl Net {
    /// The Markov net in a model file.
    pub fn from_model_file(file: &ModelFile) -> Result<Self> {
        file.expect_task(TASK)
            .map_err(|error| error.with_help("`sp bn fit` and `sp mrf fit` write nets"))?;
        let states = cut(file, "states", file.get_strings("states")?)?;
        let names = file.get_strings("variables")?;
        if names.len() != states.len() {
            return Err(file.damaged("its variables and their states differ in number"));
        }
        let variables =
            names.into_iter().zip(states).map(|(name, states)| Variable::new(name, states));
        let scopes = cut(file, "scopes", file.get("scopes")?)?;
        let tables = cut(file, "scores", file.get("scores")?)?;
        let net = Self::markov(variables.collect(), scopes, tables);
        Ok(net.map_err(|error| file.damaged(error.message()))?.with_remark(file.header()?))
    }

    pub(super) fn to_model_file(&self) -> Result<ModelFile> {
        let (mut file, graph) = (ModelFile::new(TASK, &self.remark())?, self.graph());
        file.put_strings("variables", self.variables().iter().map(|variable| &variable.name));
        file.put_strings("states", self.variables().iter().flat_map(|variable| &variable.states));
        file.put("states.counts", graph.states());
        file.put("scopes", &graph.scopes().concat());
        file.put(
            "scopes.counts",
            &Vec::from_iter(graph.scopes().iter().map(|scope| scope.len() as u32)),
        );
        file.put("scores", self.scores());
        let sizes = (0..graph.scopes().len()).map(|factor| graph.table(factor).len() as u32);
        file.put("scores.counts", &Vec::from_iter(sizes));
        Ok(file)
    }
}

/// Cuts `items` into lists as long as the array `NAME.counts` says.
fn cut<T>(file: &ModelFile, name: &str, items: Vec<T>) -> Result<Vec<Vec<T>>> {
    let counts: Vec<u32> = file.get(&format!("{name}.counts"))?;
    if counts.iter().map(|&count| u64::from(count)).sum::<u64>() != items.len() as u64 {
        return Err(file.damaged(&format!("its {name} do not match their counts")));
    }
    let mut items = items.into_iter();
    Ok(counts.iter().map(|&count| items.by_ref().take(count as usize).collect()).collect())
}
