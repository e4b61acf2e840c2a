"""What users stored with a release predicts as it did. When this fails, mend the package."""

import json
import pickle
from pathlib import Path

import pytest
import structpred
from sklearn.base import BaseEstimator, clone
from stored_cases import answers, cases

STORED = Path(__file__).parent / "stored"
CASES = cases()


def _files(suffix):
    files = sorted(STORED.glob(f"*/*{suffix}"))
    return pytest.mark.parametrize("path", files, ids=[f"{f.parent.name}/{f.stem}" for f in files])


def _assert_predicts(estimator, path):
    expected = json.loads(path.with_suffix(".expected").read_text())
    for method, found in answers(estimator, CASES[path.stem][2], expected).items():
        assert found == pytest.approx(expected[method], abs=2e-3), method


def test_every_estimator_has_a_stored_pickle():
    exported = [getattr(structpred, name) for name in structpred.__all__]
    estimators = {one for one in exported if isinstance(one, type) and BaseEstimator in one.__mro__}
    assert {CASES[path.stem][0] for path in STORED.glob("*/*.pickle")} == estimators


@_files(".pickle")
def test_a_pickle_predicts_as_it_did(path, tmp_path):
    estimator = pickle.loads(path.read_bytes())
    _assert_predicts(estimator, path)
    assert repr(clone(estimator)).startswith(type(estimator).__name__)
    if hasattr(estimator, "save"):
        estimator.save(tmp_path / "model")
        _assert_predicts(type(estimator).load(tmp_path / "model"), path)


@_files(".model")
def test_a_saved_model_predicts_as_it_did(path):
    kind, options, *_ = CASES[path.stem]
    needed = {name: value for name, value in options.items() if name == "neighborhood"}
    _assert_predicts(kind.load(path, **needed), path)
