//! The tracker's training, and its prediction and scoring on generated videos of three lengths.

use sp_benches::run;
use sp_tasks::Training;
use sp_tasks::track::{Scores, Tracker, demo};

fn main() {
    run(|criterion| {
        let train = [demo::sequence(0, 600)];
        let fit = || Tracker::builder().fit(&train, Training::new()).unwrap();
        criterion.bench_function("track/train", |bencher| bencher.iter(fit));
        let tracker = fit();
        for frames in [600, 6000, 60_000] {
            let video = demo::sequence(1, frames);
            let track = || tracker.track(&video.detections).unwrap();
            criterion
                .bench_function(&format!("track/predict/{frames}"), |bencher| bencher.iter(track));
            let boxes = track();
            criterion.bench_function(&format!("track/score/{frames}"), |bencher| {
                bencher.iter(|| Scores::of(&video.truth, &boxes).unwrap());
            });
        }
    });
}
