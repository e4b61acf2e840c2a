//! The tagger's training and prediction on copies of the embedded sentences.

use sp_benches::run;
use sp_learn::Crf;
use sp_tasks::tag::{Tagger, demo};

fn main() {
    run(|criterion| {
        let sentences = vec![demo::train(); 100].concat();
        let fit = || Tagger::builder().fit(&sentences, Crf::new().max_passes(10)).unwrap();
        criterion.bench_function("tag/ten_crf_passes", |bencher| bencher.iter(fit));
        let tagger = fit();
        criterion.bench_function("tag/predict", |bencher| {
            bencher.iter(|| tagger.tag_all(&sentences).unwrap());
        });
    });
}
