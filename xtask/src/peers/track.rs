//! Min-cost flow beside OR-tools, tracking on a longer video, and the scores beside their references.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde::Deserialize;
use sp_oracles::flow::{Amount, Capacity, min_cost_flow};
use sp_oracles::petgraph::graph::DiGraph;
use sp_tasks::track::{Detection, read_detections};

use super::Row;
use super::python::Python;
use crate::process::run;
use crate::table::Unit::{Bytes, Decimals, Fraction, Seconds};
use crate::workspace::Workspace;

const VIDEO: &str = "test/Venice-2/det/det.txt";
const ROUNDS: usize = 5;
/// The network links boxes that overlap by so much, within so many frames.
const LEAST_IOU: f64 = 0.3;
const LINK_FRAMES: u32 = 12;

#[derive(Deserialize)]
struct Timing {
    /// Of the best round.
    seconds: f64,
    cost: f64,
}

/// The video so many times, forwards and backwards in turn, so that no track is cut at a joint.
fn lengthened(video: &[Detection], times: u32) -> Vec<Detection> {
    let frames = video.iter().map(|found| found.frame).max().unwrap_or(0);
    let copy = |round: u32, found: &Detection| {
        let frame = if round.is_multiple_of(2) { found.frame } else { frames + 1 - found.frame };
        Detection::new(round * frames + frame, found.rect, found.score)
    };
    let mut long = Vec::from_iter(
        (0..times).flat_map(|round| video.iter().map(move |found| copy(round, found))),
    );
    long.sort_by_key(|found| found.frame);
    long
}

/// Arcs of capacity 1 with whole costs, as OR-tools needs. Node 0 is the source and node 1 the sink.
fn network(video: &[Detection]) -> Vec<(u32, u32, i32)> {
    let mut arcs = Vec::new();
    for (place, found) in video.iter().enumerate() {
        let (entry, whole) = (2 + 2 * place as u32, |cost: f64| (1000.0 * cost).round() as i32);
        let keep = whole(4.0 * (0.75 - found.score));
        arcs.extend([(0, entry, whole(3.0)), (entry, entry + 1, keep), (entry + 1, 1, whole(3.0))]);
        for (next, other) in video
            .iter()
            .enumerate()
            .skip(place)
            .take_while(|other| other.1.frame <= found.frame + LINK_FRAMES)
        {
            let iou = found.rect.iou(&other.rect);
            if other.frame > found.frame && iou >= LEAST_IOU {
                let cost = -iou.ln() + 0.3 * f64::from(other.frame - found.frame - 1);
                arcs.push((entry + 1, 2 + 2 * next as u32, whole(cost)));
            }
        }
    }
    arcs
}

pub fn beside_ortools(workspace: &Workspace) -> Result<Vec<Row>> {
    let (python, scratch) = (Python::with(workspace, &["ortools"])?, workspace.scratch()?);
    let video = read_detections(workspace.datasets().fetch("mot15")?.join(VIDEO))?;
    let path = scratch.path().join("arcs");
    let mut rows = Vec::new();
    for (name, times, rounds) in [("Venice-2", 1, ROUNDS), ("ten times as long", 10, 2)] {
        let arcs = network(&lengthened(&video, times));
        let numbers = arcs.iter().flat_map(|&(tail, head, cost)| [tail as i32, head as i32, cost]);
        fs::write(&path, Vec::from_iter(numbers.flat_map(i32::to_le_bytes)))?;
        let graph = DiGraph::<(), i32>::from_edges(&arcs);
        let mut ours = Timing { seconds: f64::INFINITY, cost: 0.0 };
        for _ in 0..rounds {
            let start = Instant::now();
            let flow = min_cost_flow(&graph, 0.into(), 1.into(), Amount::Free, |&cost| {
                (Capacity::AtMost(1), cost.into())
            })?;
            ours = Timing {
                seconds: ours.seconds.min(start.elapsed().as_secs_f64()),
                cost: flow.cost,
            };
        }
        let theirs: Timing =
            run(python.driver("flow.py").arg(&path).arg(rounds.to_string()))?.json()?;
        ensure!(
            ours.cost == theirs.cost,
            "our flow costs {}, and OR-tools' {}",
            ours.cost,
            theirs.cost
        );
        let check =
            format!("min-cost flow, {name}: {} nodes, {} arcs", graph.node_count(), arcs.len());
        rows.push(
            Row::new(check, Seconds.of(ours.seconds), "OR-tools", Seconds.of(theirs.seconds))
                .least_ratio(1.0),
        );
    }
    Ok(rows)
}

/// `sp track VERB INPUT --model MODEL`, after training that model.
fn trained(
    workspace: &Workspace,
    scratch: &Path,
) -> Result<impl Fn(&str, &Path) -> Command + use<>> {
    let (sp, model) = (workspace.release_binary()?, scratch.join("model"));
    let command = move |verb: &str, input: &Path| {
        let mut command = Command::new(&sp);
        command.args(["track", verb]).arg(input).arg("--model").arg(&model);
        command
    };
    run(&mut command("train", &workspace.datasets().fetch("mot15")?.join("train")))?;
    Ok(command)
}

pub fn on_a_longer_video(workspace: &Workspace) -> Result<Vec<Row>> {
    let scratch = workspace.scratch()?;
    let (sp, path) = (trained(workspace, scratch.path())?, scratch.path().join("video.txt"));
    let video = read_detections(workspace.datasets().fetch("mot15")?.join(VIDEO))?;
    let twice = lengthened(&video, 2);
    let measure = |times: usize| -> Result<[f64; 2]> {
        // Written as it is made, since a child's peak memory starts at ours.
        let (mut file, period) =
            (BufWriter::new(File::create(&path)?), twice[twice.len() - 1].frame);
        for (place, Detection { frame, rect, score, .. }) in
            twice.iter().cycle().take(times * video.len()).enumerate()
        {
            let frame = frame + period * (place / twice.len()) as u32;
            writeln!(
                file,
                "{frame},-1,{},{},{},{},{score}",
                rect.left, rect.top, rect.width, rect.height
            )?;
        }
        file.flush()?;
        (0..3).try_fold([f64::INFINITY; 2], |[seconds, bytes], _| {
            let done = run(sp("predict", &path)
                .args(["--threads", "1", "--out"])
                .arg(scratch.path().join("out")))?;
            Ok([seconds.min(done.seconds), bytes.min(done.peak_bytes as f64)])
        })
    };
    let [once, ten, hundred] = [measure(1)?, measure(10)?, measure(100)?];
    let row = |check, unit: crate::table::Unit, ours, theirs| {
        Row::new(check, unit.of(ours), "sp, ten times as long", unit.of(theirs))
    };
    Ok(vec![
        row("tracking Venice-2, one thread", Seconds, once[0], ten[0]),
        row("tracking 10 × Venice-2, one thread", Seconds, ten[0], hundred[0]),
        row("tracking 10 × Venice-2, memory", Bytes, ten[1], hundred[1]),
    ])
}

/// Each benchmark's rules, on the videos of `mot15` whose ground truth has its form.
const SCORED: [(&str, &str, [&str; 3]); 3] = [
    ("MOT15", "test", ["ETH-Sunnyday", "KITTI-17", "Venice-2"]),
    ("MOT17", "train", WITH_CLASSES),
    ("MOT20", "train", WITH_CLASSES),
];
const WITH_CLASSES: [&str; 3] = ["ADL-Rundle-6", "ADL-Rundle-8", "ETH-Pedcross2"];

pub fn beside_trackeval(workspace: &Workspace) -> Result<Vec<Row>> {
    let (python, scratch) = (Python::with(workspace, &["trackeval"])?, workspace.scratch()?);
    let (sp, mut rows) = (trained(workspace, scratch.path())?, Vec::new());
    for (benchmark, split, videos) in SCORED {
        let (gold, out) =
            (workspace.datasets().fetch("mot15")?.join(split), scratch.path().join(benchmark));
        for video in videos {
            run(sp("predict", &gold.join(video)).arg("--out").arg(&out))?;
        }
        let mut eval = Command::new(workspace.release_binary()?);
        eval.args(["track", "eval", "--json", "--subset", "--benchmark", benchmark]);
        let ours: serde_json::Value = run(eval.args([&gold, &out]))?.json()?;
        let mut driver = python.driver("track_scores.py");
        let theirs: BTreeMap<String, f64> =
            run(driver.arg(benchmark).args([&gold, &out]).args(videos))?.json()?;
        for (name, theirs) in theirs {
            let ours = ours[&name].as_f64().unwrap_or(f64::NAN);
            ensure!((ours - theirs).abs() < 1e-9, "our {name} is {ours}, and TrackEval's {theirs}");
            let unit = if name == "switches" { Decimals(0) } else { Fraction };
            let check = format!("{name} of our tracks, by {benchmark}'s rules");
            rows.push(Row::new(check, unit.of(ours), "TrackEval", unit.of(theirs)));
        }
    }
    Ok(rows)
}
