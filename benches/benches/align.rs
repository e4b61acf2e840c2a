//! The aligner's corpus pass on copies of the embedded corpus, and prediction.

use sp_benches::run;
use sp_learn::Ssvm;
use sp_tasks::align::{Aligner, Pairs, demo};

fn main() {
    run(|criterion| {
        for copies in [1, 10, 100] {
            let builder =
                (0..copies).fold(Aligner::builder(), |builder, _| builder.corpus(demo::corpus()));
            criterion.bench_function(&format!("align/corpus_pass/{copies}"), |bencher| {
                bencher.iter(|| builder.fit(&Pairs::default(), Ssvm::new()).unwrap());
            });
        }
        let aligner = Aligner::builder().corpus(demo::corpus()).fit(&demo::train(), Ssvm::new());
        let (aligner, test) = (aligner.unwrap(), demo::test());
        criterion.bench_function("align/predict", |bencher| {
            bencher.iter(|| aligner.align_pairs(test.pairs()).unwrap());
        });
    });
}
