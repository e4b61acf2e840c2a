use sp_learn::folds;

#[test]
fn every_example_is_held_out_once_and_never_trained_on_then() {
    for (examples, count, expected) in [(10, 3, 3), (2, 5, 2), (1, 5, 0), (9, 1, 0)] {
        let folds = folds(examples, count, 0);
        assert_eq!(folds.len(), expected);
        for example in 0..examples {
            let held_out = folds.iter().filter(|fold| fold.held_out.contains(&example)).count();
            assert_eq!(held_out, expected.min(1));
            for fold in &folds {
                assert_ne!(fold.held_out.contains(&example), fold.training.contains(&example));
            }
        }
    }
}
