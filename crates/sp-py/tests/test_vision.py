"""Tracking and segmentation refuse in Python what the command refuses."""

import numpy as np
import pytest
from PIL import Image
from structpred import Segmenter, Tracker


def video(seed):
    rng = np.random.default_rng(seed)
    rows = [
        [frame, k, 40 + 150 * k + 2 * frame, 30 + 50 * k, 30, 60, 1, 1, 1]
        for frame in range(1, 80)
        for k in range(3)
    ]
    truth = np.array(rows, float)
    seen = truth[rng.random(len(truth)) < 0.9, :7]
    seen[:, 1] = -1
    seen[:, 2:4] += rng.normal(size=(len(seen), 2))
    seen[:, 6] = rng.uniform(0.5, 1, len(seen))
    return seen, truth


def corners(boxes):
    return np.hstack([boxes[:, :4], boxes[:, 2:4] + boxes[:, 4:6], boxes[:, 6:]])


@pytest.fixture
def tracker():
    X, y = video(0)
    return Tracker().fit([X], [y])


def test_corners_are_refused_and_read_on_request(tracker):
    X, y = video(1)
    expected, score = tracker.predict([X])[0], tracker.score([X], [y])
    for call in [
        lambda: tracker.predict([corners(X)]),
        lambda: tracker.score([corners(X)], [y]),
        lambda: Tracker().fit([corners(X)], [corners(y)]),
    ]:
        with pytest.raises(ValueError, match="look like corners"):
            call()
    tracker.set_params(boxes="corners")
    assert np.allclose(tracker.predict([corners(X)])[0], expected)
    assert tracker.score([corners(X)], [corners(y)]) == score


def test_steps_and_scales_are_checked_in_prediction(tracker):
    X, y = video(1)
    score, fifths = tracker.score([X], [y]), np.array([5, 1, 1, 1, 1, 1, 1, 1, 1])
    with pytest.warns(UserWarning, match="steps of 5"):
        assert tracker.score([X * fifths[:7]], [y * fifths]) == score
    X[:, 6] /= 100
    with pytest.raises(ValueError, match="another scale"):
        tracker.predict([X])
    assert tracker.set_params(score_scale="own").score([X], [y]) == pytest.approx(score, abs=0.01)


def test_boxes_on_distractors_are_forgiven(tracker):
    X, y = video(1)
    y[y[:, 1] == 2, 6:8] = [0, 7]
    with pytest.warns(UserWarning, match="MOT17's rules"):
        assert tracker.evaluate([X], [y])["mota"] > 0.98
    assert tracker.set_params(benchmark="mot15").evaluate([X], [y])["mota"] < 0.51


def test_shifted_class_numbers_are_refused():
    masks = np.zeros((3, 20, 24), dtype=np.int64)
    for mask, left in zip(masks, (1, 8, 14), strict=True):
        mask[5:14, left : left + 9] = 1
    pictures = np.array([[60, 160, 60], [200, 40, 40]], dtype=np.uint8)[masks]
    segmenter = Segmenter(feature_steps=30).fit(pictures, masks)
    with pytest.raises(ValueError, match="1 lower than the gold"):
        segmenter.score(pictures, masks + 1)
    assert segmenter.set_params(allow_mismatch=True).score(pictures, masks + 1) == 0


def test_transparent_pictures_are_laid_on_white_as_by_the_command(sp, tmp_path):
    rng = np.random.default_rng(0)
    pixels = rng.integers(256, size=(16, 20, 4), dtype=np.uint8)
    pixels[:8, :10, :3] = 0
    Segmenter(feature_steps=5).fit([pixels], [pixels[..., 3] > 127]).save(tmp_path / "model")
    whole, keyed = Image.fromarray(pixels), Image.fromarray(pixels[..., :3])
    keyed.info["transparency"] = (0, 0, 0)
    pictures = {"rgba": whole, "grey": whole.convert("LA"), "few": whole.quantize(8), "key": keyed}
    (tmp_path / "in").mkdir()
    for name, picture in pictures.items():
        picture.save(tmp_path / f"in/{name}.png")
    sp("segment predict in --model model --out masks --probabilities chances")
    segmenter = Segmenter.load(tmp_path / "model")
    for name in pictures:
        with Image.open(tmp_path / f"in/{name}.png") as picture:
            (found,) = segmenter.predict_proba([picture])
        assert np.array_equal(found, np.load(tmp_path / f"chances/{name}.npy")), name
