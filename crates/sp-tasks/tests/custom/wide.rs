//! One graph with many cycles, too wide for exact sums.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sp_tasks::Training;
use sp_tasks::custom::{Decoding, Examples, Features, Graph, Predictor};
use sp_tasks::sp_io::ModelFile;
use sp_tasks::sp_learn::{Crf, CrfSolver, Learner, Perceptron, Perturbed, Ssvm};

const NODES: usize = 240;
const LABELS: usize = 4;

struct Communities {
    graph: Graph,
    labels: Vec<usize>,
    /// The share that each node's own features get right.
    alone: f64,
}

impl Communities {
    /// Four edges in five go from a label to the one that is `step` further.
    fn new(seed: u64, step: usize) -> Self {
        Self::noisy(seed, step, 0.8)
    }

    /// `spread` is the standard deviation of the features' noise.
    fn noisy(seed: u64, step: usize, spread: f64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let labels = Vec::from_iter((0..NODES).map(|_| rng.random_range(0..LABELS)));
        let mut noise = || (0..3).map(|_| rng.random_range(-spread..spread)).sum::<f64>();
        let mut vector = |&own| std::array::from_fn(|label| f64::from(label == own) + noise());
        let vectors: Vec<[f64; LABELS]> = labels.iter().map(&mut vector).collect();
        let is_plain = |&(x, &own): &(&[f64; LABELS], &usize)| x.iter().all(|&one| one <= x[own]);
        let alone = vectors.iter().zip(&labels).filter(is_plain).count() as f64 / NODES as f64;
        let mut edges = Vec::new();
        while edges.len() < 5 * NODES {
            let (a, b) = (rng.random_range(0..NODES), rng.random_range(0..NODES));
            if a != b && ((labels[a] + step) % LABELS == labels[b] || rng.random_bool(0.08)) {
                edges.push((a, b));
            }
        }
        Self {
            graph: Graph::new(Features::dense(vectors).unwrap(), &edges).unwrap(),
            labels,
            alone,
        }
    }

    /// With one label in `known_every`.
    fn labelled(&self, known_every: usize) -> Graph {
        let known = |(node, label)| usize::is_multiple_of(node, known_every).then_some(label);
        self.graph.clone().with_partial_labels(self.labels.iter().enumerate().map(known)).unwrap()
    }

    fn accuracy(&self, answer: &[String]) -> f64 {
        let right = answer.iter().zip(&self.labels).filter(|(own, gold)| **own == gold.to_string());
        right.count() as f64 / NODES as f64
    }
}

#[test]
fn every_learner_beats_the_nodes_own_features_on_a_new_graph() {
    let learners: [(Learner, f64); _] = [
        (Crf::new().into(), 0.95),
        (Crf::new().solver(CrfSolver::Sgd).into(), 0.95),
        (Ssvm::new().into(), 0.95),
        (Perturbed::new().into(), 0.95),
        (Perceptron::new().into(), 0.8),
    ];
    let [train, test] = [0, 1].map(|seed| Communities::new(seed, 0));
    assert!(test.alone < 0.65);
    for (learner, floor) in learners {
        let examples = Examples::new([train.labelled(1)]);
        let predictor = Predictor::builder().fit(&examples, learner.clone()).unwrap();
        let accuracy = test.accuracy(&predictor.predict(&test.graph).unwrap());
        assert!(accuracy > floor, "{learner:?}: {accuracy}");
    }
}

#[test]
fn a_fifth_of_the_labels_fills_in_the_rest_whether_neighbours_agree_or_differ() {
    for (seed, step) in [(2, 0), (3, 0), (4, 1)] {
        let truth = Communities::new(seed, step);
        let examples = Examples::new([truth.labelled(5)]);
        let trained = Predictor::builder().fit(&examples, Training::new()).unwrap();
        let file = ModelFile::from_bytes(trained.to_model_file().unwrap().to_bytes()).unwrap();
        let loaded = Predictor::<Graph>::from_model_file(&file).unwrap();
        for fixed in [true, false] {
            let decoding = Decoding::default().fixed(fixed).probabilities(true);
            let found = trained.decode(&examples.problems()[0], decoding).unwrap();
            assert_eq!(loaded.decode(&examples.problems()[0], decoding).unwrap(), found);
            let likeliest = found.probabilities.chunks(LABELS).map(|node| {
                (0..LABELS).max_by(|&a, &b| node[a].total_cmp(&node[b])).unwrap().to_string()
            });
            for accuracy in [found.answer, likeliest.collect()].map(|one| truth.accuracy(&one)) {
                assert!(accuracy > 0.96, "seed {seed}, fixed {fixed}: {accuracy}");
            }
        }
    }
}

#[test]
fn the_crf_of_one_graph_with_weak_features_labels_new_graphs() {
    let graphs = [0, 1, 2, 3, 4, 5].map(|seed| Communities::noisy(seed, 0, 1.2));
    let examples = Examples::new([graphs[0].labelled(1)]);
    let accuracy = |crf: Crf| {
        let predictor = Predictor::builder().fit(&examples, crf).unwrap();
        let one = |test: &Communities| test.accuracy(&predictor.predict(&test.graph).unwrap());
        graphs[1..].iter().map(one).sum::<f64>() / 5.0
    };
    let (default, loose) = (accuracy(Crf::new()), accuracy(Crf::new().lambda(0.1)));
    assert!(default > 0.84 && default > loose + 0.03, "{default} {loose}");
}

#[test]
fn a_resumed_run_keeps_the_lambda_of_other_single_problems() {
    let folder = tempfile::tempdir().unwrap();
    let examples = Examples::new([Communities::new(0, 0).labelled(1)]);
    let lambda = |crf: Crf, name: &str, resumes: bool| {
        let training = Training::from(crf.max_passes(2)).checkpoint(folder.path().join(name));
        let training = if resumes { training.resume() } else { training };
        let settings = Predictor::builder().fit(&examples, training).unwrap().describe();
        settings.into_iter().find(|setting| setting.0 == "lambda").unwrap().1
    };
    lambda(Crf::new().lambda(0.1), "loose", false);
    assert_eq!(lambda(Crf::new(), "loose", true), "0.1");
    assert_eq!([false, true].map(|resumes| lambda(Crf::new(), "default", resumes)), ["1"; 2]);
}

#[test]
fn a_class_with_two_labels_keeps_its_nodes() {
    for seed in 5..9 {
        let (truth, mut rare) = (Communities::new(seed, 0), 0);
        let known = truth.labels.iter().enumerate().map(|(node, &label)| {
            let is_known = node.is_multiple_of(4);
            rare += usize::from(is_known && label == 0);
            (is_known && (label != 0 || rare <= 2)).then_some(label)
        });
        let graph = truth.graph.clone().with_partial_labels(known).unwrap();
        let trained = Predictor::builder().fit(&Examples::new([graph.clone()]), Training::new());
        let found = trained.unwrap().decode(&graph, Decoding::default().fixed(true)).unwrap();
        let accuracy = truth.accuracy(&found.answer);
        assert!(accuracy > 0.92, "seed {seed}: {accuracy}");
    }
}
