"""`CRF` beside sklearn-crfsuite itself."""

import pickle
import subprocess
import sys
from types import MappingProxyType

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn_crfsuite
import structpred
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, cross_val_score
from structpred import CRF, Tagger, metrics, scorers, utils


@pytest.fixture
def data(rng):
    def token(label):
        word = f"{label}{rng.integers(3)}" if rng.random() < 0.7 else "é:x"
        return {
            "word": word,
            "size": rng.random(),
            "flag": bool(rng.integers(2)),
            "more": {"first": word[0], "ends": [word[-1], "$"]},
            b"raw": b"x",
            "set": {"s"},
        }

    y = [
        [str(label) for label in rng.choice(["A", "B", "1"], rng.integers(1, 7))] for _ in range(50)
    ]
    return [[token(label) for label in labels] for labels in y], y


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"c1": 0.3, "c2": 0.1, "all_possible_transitions": True},
        {"c2": 0.2, "all_possible_states": True},
        {"min_freq": 14, "all_possible_transitions": True, "num_memories": 9, "epsilon": 1e-6},
    ],
)
def test_the_same_options_give_the_same_model(data, options):
    ours, theirs = (module.CRF(**options).fit(*data) for module in (structpred, sklearn_crfsuite))
    assert ours.classes_ == theirs.classes_
    for mine, other in [
        (ours.state_features_, theirs.state_features_),
        (ours.transition_features_, theirs.transition_features_),
    ]:
        assert max(abs(mine.get(key, 0) - other.get(key, 0)) for key in mine | other) < 0.03
    for mine, other in zip(
        ours.predict_marginals(data[0]), theirs.predict_marginals(data[0]), strict=True
    ):
        assert all(a == pytest.approx(b, abs=0.005) for a, b in zip(mine, other, strict=True))
    assert ours.predict(data[0]).tolist() == theirs.predict(data[0]).tolist()
    assert ours.score(*data) == theirs.score(*data)


@pytest.mark.parametrize("algorithm", ["l2sgd", "ap", "Averaged-Perceptron"])
def test_the_other_algorithms_are_as_accurate(data, algorithm):
    ours, theirs = (
        module.CRF(algorithm, max_iterations=50).fit(*data)
        for module in (structpred, sklearn_crfsuite)
    )
    assert ours.score(*data) > theirs.score(*data) - 0.04


def test_it_has_all_of_their_options_and_names_those_it_lacks(data):
    assert set(sklearn_crfsuite.CRF().get_params()) <= set(CRF().get_params())
    for options, message in [
        ({"algorithm": "arow"}, "lacks the algorithm 'arow'"),
        ({"model_filename": "m"}, "lacks the option model_filename"),
        ({"averaging": False}, "lacks the option averaging"),
        ({"algorithm": "ap", "c2": 1}, "has no c2"),
        ({"c1": -1}, "0 or more"),
    ]:
        with pytest.raises(ValueError, match=message):
            CRF(**options).fit(*data)


def test_grid_search_and_pickles(data, tmp_path):
    scorer = make_scorer(metrics.flat_f1_score, average="macro")
    search = GridSearchCV(CRF(), {"c2": [1e4, 0.1]}, scoring=scorer, cv=2, n_jobs=2).fit(*data)
    assert search.best_params_ == {"c2": 0.1}
    joblib.dump(search.best_estimator_, tmp_path / "crf")
    for copy in joblib.load(tmp_path / "crf"), pickle.loads(pickle.dumps(search.best_estimator_)):
        assert copy.state_features_ == search.best_estimator_.state_features_


def test_bad_tokens_are_named():
    endless = {}
    endless["self"] = endless
    for X, y, message in [
        ([[{"a": None}]], [["x"]], 'item 0: the feature "a" is a NoneType'),
        ([[{"a": np.nan}]], [["x"]], "NaN"),
        ([[endless]], [["x"]], "is a dict"),
        ([["word"]], [["x"]], "a dict or a list of attributes"),
        ([[{"a": 1}], [{"a": 1}]], [["x"], ["x", "y"]], "item 1: 2 labels for 1 token"),
        ([[{"a": 1}]], [], "X has 1 items, and y has 0"),
        ([], [], "no sentence"),
    ]:
        with pytest.raises(ValueError, match=message):
            CRF().fit(X, y)


def test_lists_of_attributes_and_empty_sentences():
    crf = CRF().fit([[["a"], ("b",)], []], [["x", "y"], []])
    assert crf.predict([[], [["b"]]]).tolist() == [[], ["y"]]
    assert crf.predict_marginals_single([]) == []


def test_a_tagger_shares_its_files_with_the_command(sp, tmp_path):
    X, y = [["Ada", "sings"], ["Bob", "runs", "home"]], [[1, 0], [1, 0, 2]]
    tagger = Tagger().fit(X, y)
    assert tagger.predict(X) == y
    tagger.save(tmp_path / "ours")
    (tmp_path / "words").write_text("Ada\nsings\n")
    (tmp_path / "tagged").write_text(sp("tag predict words --model ours"))
    assert (tmp_path / "tagged").read_text().split() == ["Ada", "1", "sings", "0"]
    sp("tag train tagged --model theirs")
    assert Tagger.load(tmp_path / "theirs").predict(X[:1]) == y[:1]
    with pytest.raises(ValueError, match="another task"):
        structpred.Aligner.load(tmp_path / "theirs")
    with pytest.raises(FileNotFoundError):
        Tagger.load(tmp_path / "absent")


def test_any_mapping_is_a_dict_and_labels_are_scored_by_name():
    X, y = [[{"word": "a"}, {"word": "b"}]] * 4, [[0, 1]] * 4
    crf = CRF().fit([[MappingProxyType(token) for token in x] for x in X], y)
    assert sorted(crf.attributes_) == ["word:a", "word:b"]
    assert crf.score(X, y) == 1
    tagger = Tagger(missing=-1, alpha=0.01).fit([["a", "b"]] * 5, [*y, [-1, 1]])
    assert (tagger.classes_, tagger.score([["a", "b"]], [[-1, 1]])) == ([0, 1], 1)
    with pytest.raises(TypeError, match="DataFrame"):
        tagger.predict([pd.DataFrame({"word": ["a", "b"]})])


def test_its_scorers_and_flatten(data):
    for scorer in scorers.flat_accuracy, scorers.sequence_accuracy:
        assert all(cross_val_score(CRF(), *data, scoring=scorer, cv=2) > 0.3)
    assert utils.flatten([["a", "b"], [], ["c"]]) == ["a", "b", "c"]


def test_flat_scores_take_lists_that_are_already_flat():
    for gold, predicted in [
        (["B-PER", "O"], ["I-PER", "O"]),
        (pd.Series(["NOUN", "ADJ"]), np.array(["ADJ", "ADJ"])),
        ([0, 1], iter([0, 0])),
        (["B", "O"], ["O", "O"]),
    ]:
        assert metrics.flat_accuracy_score(gold, predicted) == 0.5


def test_an_unconverged_run_names_its_own_option(data):
    with pytest.warns(ConvergenceWarning, match="max_iterations allows"):
        CRF(max_iterations=1).fit(*data)
    with pytest.warns(ConvergenceWarning, match="max_iter allows"):
        Tagger(max_iter=1).fit(*data)


def test_eli5_explains_labels_that_are_numbers():
    eli5 = pytest.importorskip("eli5")
    crf = CRF().fit([[{"w": "a"}, {"w": "b"}]], [[7, 10]])
    (target,) = eli5.explain_weights(crf, targets=[10]).targets
    assert [weight.feature for weight in target.feature_weights.pos] == ["w:b"]


def test_shapes_that_only_look_like_sentences_are_named():
    X, frame = [[{"a": 1}, {"b": 1}]], pd.DataFrame({"a": [1, 2]})
    for call, error, message in [
        (lambda: metrics.flat_accuracy_score(["BE", "S"], ["SS", "S"]), TypeError, "one label, or"),
        (lambda: metrics.flat_f1_score([0, 1], [[0], [0]]), TypeError, "item 0 is of type int"),
        (lambda: metrics.flat_f1_score(frame, frame), TypeError, "not one DataFrame"),
        (lambda: metrics.sequence_accuracy_score(["ab"], ["ab"]), TypeError, "each sentence"),
        (lambda: metrics.flat_accuracy_score([[1, 2]], [[1]]), ValueError, "2 labels in y_true"),
        (lambda: CRF().fit(frame, [["x"], ["y"]]), TypeError, "group its rows by sentence"),
        (lambda: CRF().fit([frame], [["x", "y"]]), TypeError, "to_dict"),
        (lambda: CRF().fit(X, ["xy"]), TypeError, "item 0 is of type str"),
        (lambda: CRF().fit(X, [[["x", "z"], "y"]]), TypeError, "one label, not a list"),
        (lambda: CRF().fit(X, [["x", "y"]]).score(X, [["x"]]), ValueError, "1 label for 2"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_a_vector_is_a_feature_for_each_of_its_numbers(rng):
    vectors, y = rng.normal(size=(20, 3, 2)), rng.choice(["a", "b"], (20, 3))

    def weights(feature):
        return CRF().fit([[feature(v) for v in x] for x in vectors], y).state_features_

    spelled = weights(lambda v: {"v:[0]": v[0], "v:[1]": v[1]})
    for form in np.array, list, tuple, pd.Series, np.float32:
        assert weights(lambda v, form=form: {"v": form(v)}) == pytest.approx(spelled)


def test_labels_come_back_in_their_own_type(tmp_path):
    X = [[{"w": "a"}, {"w": "b"}]] * 3
    for labels in [0, 1], ["0", "1"], [True, False]:
        crf = CRF().fit(X, [labels] * 3)
        crf.save(tmp_path / "crf")
        for model in crf, CRF.load(tmp_path / "crf"):
            assert repr(model.predict(X).tolist()) == repr([labels] * 3)
            assert list(model.predict_marginals_single(X[0])[0]) == model.classes_ == labels
            assert list(model.transition_features_) == [tuple(labels)]


def test_it_takes_labels_and_spans_as_crfsuite_does():
    y = [["B-X", "I-X", "O", "?"]] * 20
    X, new = [[{"w": label} for label in labels] for labels in y], [[{"w": "I-X"}], [{"w": "?"}]]
    for module in structpred, sklearn_crfsuite:
        assert module.CRF().fit(X, y).predict(new).tolist() == [["I-X"], ["?"]]


@pytest.mark.parametrize("first", ["eli5", "structpred"])
@pytest.mark.parametrize("hidden", ["sklearn_crfsuite", "nothing"])
def test_eli5_explains_it_whatever_is_imported_or_installed(first, hidden):
    pytest.importorskip("eli5")
    program = f"""
import sys
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name == "{hidden}" else find(name, *rest)
import {first}, structpred, eli5
crf = structpred.CRF().fit([[{{"w": "a"}}, {{"w": "b"}}]], [["B-X", "O"]])
print(eli5.format_as_text(eli5.explain_weights(crf, top=3)))
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "y='B-X' top features" in run.stdout and "w:a" in run.stdout, run.stderr
