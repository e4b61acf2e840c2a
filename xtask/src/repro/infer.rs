//! Exact inference with default options, beside reference answers.
//!
//! Upstream has no answers. Where a set's folder lacks `expected.json`, the answers are checked
//! against each other instead: a marginal is a ratio of two sums, each from a tree of its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sp_graphical::{Fallback, Net, Query};

use super::Size;
use crate::table::Table;
use crate::table::Unit::{Bytes, Decimals, Scientific, Seconds};
use crate::workspace::Workspace;

const TOLERANCE: f64 = 1e-8;
const MAX_BYTES: f64 = 4e9;
const QUICK: [&str; 9] = [
    "alarm",
    "andes",
    "child",
    "pathfinder",
    "pigs",
    "CSP_12",
    "Grids_12",
    "Pedigree_12",
    "Promedus_24",
];

/// What is known of one net under some evidence.
#[derive(Default, Deserialize)]
struct Case {
    #[serde(default)]
    evidence: BTreeMap<String, String>,
    #[serde(default)]
    marginals: BTreeMap<String, Vec<f64>>,
    #[serde(alias = "log_evidence")]
    log_z: Option<f64>,
    #[serde(alias = "mpe_log_joint")]
    mpe_log_score: Option<f64>,
}

pub fn run(workspace: &Workspace, size: Size) -> Result<Vec<Table>> {
    let folder = workspace.datasets().fetch("bnlearn")?;
    let mut expected: BTreeMap<String, Vec<Case>> = references(&folder)?;
    let mut bayes = table("Bayes nets", expected.is_empty());
    for name in instances(&folder, ".bif", size)? {
        let net = Net::load(folder.join(format!("{name}.bif")))?;
        let cases = expected.remove(&name).unwrap_or_else(|| vec![Case::default()]);
        add_row(&mut bayes, &name, &net, &net.query(), &cases).context(name)?;
    }

    let folder = workspace.datasets().fetch("uai")?;
    let mut expected: BTreeMap<String, Case> = references(&folder)?;
    let mut markov = table("UAI 2014", expected.is_empty());
    for name in instances(&folder, ".uai", size)? {
        let file = |ending: &str| folder.join(format!("{name}.uai{ending}"));
        let net = Net::load(file(""))?;
        let evidence = net.read_evidence(file(".evid"))?;
        if file(".evid-2012").exists() {
            ensure!(
                net.read_evidence(file(".evid-2012"))? == evidence,
                "{name}: the layouts differ"
            );
        }
        let query = evidence
            .into_iter()
            .try_fold(net.query(), |query, (v, state)| query.observe(v, state))?;
        let mut case = expected.remove(&name).unwrap_or_default();
        if case.log_z.is_some() {
            case.marginals = read_marginals(&file(".MAR"))?;
        }
        add_row(&mut markov, &name, &net, &query, &[case]).context(name)?;
    }
    Ok(vec![bayes, markov])
}

fn table(set: &str, is_unchecked: bool) -> Table {
    let against =
        if is_unchecked { "each other, for want of references" } else { "the references" };
    let header =
        ["net", "cases", "largest error", "largest tree", "slowest marginals", "log Z", "MPE"];
    Table::new(&format!("Exact inference: {set}, answers against {against}"), header)
}

fn add_row(table: &mut Table, name: &str, net: &Net, query: &Query, cases: &[Case]) -> Result<()> {
    eprintln!("infer: {name}");
    let (mut errors, mut memory, mut seconds) = (vec![0.0], 0, [0.0_f64; 3]);
    for case in cases {
        let query = query.clone().fallback(Fallback::Refuse);
        let query = case
            .evidence
            .iter()
            .try_fold(query, |query, (name, state)| query.given(name, state))?;
        let marginals = timed(&mut seconds[0], || query.marginals())?;
        let log_z = timed(&mut seconds[1], || query.log_z())?;
        let mpe = timed(&mut seconds[2], || query.mpe())?;
        memory = memory.max(marginals.memory).max(log_z.memory).max(mpe.memory);

        let (graph, best) = (net.graph(), &mpe.value.assignment);
        let score: f64 = (0..graph.scopes().len()).map(|f| net.scores()[graph.part(f, best)]).sum();
        errors.extend([score - mpe.value.log_score, score - case.mpe_log_score.unwrap_or(score)]);
        if let Some(expected) = case.log_z {
            errors.push(log_z.value - expected);
            for (variable, found) in net.variables().iter().zip(&marginals.value) {
                let expected =
                    case.marginals.get(&variable.name).filter(|known| known.len() == found.len());
                let expected = expected.context("a reference marginal is missing")?;
                errors.extend(found.iter().zip(expected).map(|(found, expected)| found - expected));
            }
        } else {
            for variable in [0, best.len() / 2, best.len() - 1] {
                let part = query.clone().observe(variable, best[variable])?.log_z()?.value;
                errors.push(
                    (part - log_z.value).exp() - marginals.value[variable][best[variable] as usize],
                );
            }
        }
    }
    // In this order NaN is the largest.
    let error = errors.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap_or_default();
    let figures = [
        Decimals(0).of(cases.len() as f64),
        Scientific.of(error).at_most(TOLERANCE),
        Bytes.of(memory as f64).at_most(MAX_BYTES),
    ];
    table.push(name, figures.into_iter().chain(seconds.map(|seconds| Seconds.of(seconds))));
    Ok(())
}

fn timed<T>(slowest: &mut f64, job: impl FnOnce() -> T) -> T {
    let (start, result) = (Instant::now(), job());
    *slowest = slowest.max(start.elapsed().as_secs_f64());
    result
}

fn instances(folder: &Path, ending: &str, size: Size) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        names.extend(entry?.file_name().to_string_lossy().strip_suffix(ending).map(String::from));
    }
    names.retain(|name| size == Size::Full || QUICK.contains(&name.as_str()));
    names.sort();
    Ok(names)
}

fn references<T: DeserializeOwned + Default>(folder: &Path) -> Result<T> {
    let path = folder.join("expected.json");
    Ok(if path.exists() { serde_json::from_slice(&fs::read(path)?)? } else { T::default() })
}

/// `MAR`, the number of variables, then each one's number of states and probabilities.
fn read_marginals(path: &Path) -> Result<BTreeMap<String, Vec<f64>>> {
    let (text, mut marginals) = (fs::read_to_string(path)?, BTreeMap::new());
    let mut words = text.split_whitespace().skip(2);
    while let Some(states) = words.next() {
        let marginal =
            words.by_ref().take(states.parse()?).map(str::parse).collect::<Result<_, _>>()?;
        marginals.insert(marginals.len().to_string(), marginal);
    }
    Ok(marginals)
}
