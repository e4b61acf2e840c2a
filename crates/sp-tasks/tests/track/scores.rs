use std::ops::RangeInclusive;

use sp_tasks::track::{Rect, Scores, TrackBox};

fn track(id: i64, frames: RangeInclusive<u32>, left: f64) -> Vec<TrackBox> {
    frames.map(|frame| TrackBox::new(frame, id, Rect::new(left, 0.0, 10.0, 10.0))).collect()
}

#[track_caller]
fn assert_figures(scores: &Scores, expected: [f64; 3], switches: usize) {
    let found = [scores.mota(), scores.idf1(), scores.hota()];
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12), "{found:?}");
    assert_eq!(scores.switches(), switches);
}

#[test]
fn a_track_that_changes_its_id_is_one_switch() {
    let gold = track(1, 1..=10, 0.0);
    let halves =
        Scores::of(&gold, &[track(5, 1..=5, 0.0), track(6, 6..=10, 0.0)].concat()).unwrap();
    assert_figures(&halves, [0.9, 0.5, 0.5_f64.sqrt()], 1);
    let perfect = Scores::of(&gold, &gold).unwrap();
    assert_figures(&perfect, [1.0; 3], 0);
    assert_figures(&[halves, perfect].into_iter().sum(), [0.95, 0.75, 0.75_f64.sqrt()], 1);
    assert_figures(&Scores::of(&gold, &[]).unwrap(), [0.0; 3], 0);
}

#[test]
fn an_object_keeps_its_partner_while_they_overlap() {
    let predicted = [track(1, 1..=4, 2.0), track(2, 4..=4, 0.0)].concat();
    let scores = Scores::of(&track(1, 1..=4, 0.0), &predicted).unwrap();
    assert_eq!((scores.switches(), scores.false_positives(), scores.misses()), (0, 1, 0));
}

#[test]
fn a_partner_is_kept_from_the_last_frame_only() {
    let gold = [track(1, 1..=3, 0.0), track(2, 1..=3, 50.0)].concat();
    let own = [track(1, 1..=1, 2.0), track(1, 3..=3, 2.0), track(2, 3..=3, 0.0)].concat();
    // TrackEval steps over a frame in which nothing at all is predicted.
    assert_eq!(Scores::of(&gold, &own).unwrap().switches(), 0);
    assert_eq!(Scores::of(&gold, &[own, track(3, 1..=3, 50.0)].concat()).unwrap().switches(), 1);
}

#[test]
fn hota_counts_the_levels_that_an_overlap_reaches() {
    // An IoU of 3/7 reaches the eight levels up to 0.40, and is no match for the other figures.
    let scores = Scores::of(&track(1, 1..=3, 0.0), &track(1, 1..=3, 4.0)).unwrap();
    assert_figures(&scores, [-1.0, 0.0, 8.0 / 19.0], 0);
}

#[test]
fn a_pile_of_boxes_is_refused() {
    let pile = Vec::from_iter((0..300).flat_map(|id| track(id, 1..=1, 0.0)));
    assert!(Scores::of(&pile, &pile).unwrap_err().message().starts_with("frame 1 has more than"));
}
