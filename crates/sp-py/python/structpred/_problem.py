"""A model of the user's own."""

import json
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Protocol, Self

import numpy as np
from scipy import sparse

from structpred import _arrays, _native
from structpred._arrays import Array, Data, Floats
from structpred._base import Learning, fitted


class Problem(Protocol):
    """Joint features, a loss and an argmax, under PyStruct's names. Outputs may be of any type.

    The structured SVM also needs `loss_augmented_inference(x, y, w)`: the output of highest score
    plus `loss`. If there is an `initialize(X, Y)`, `fit` calls it first.
    """

    def joint_feature(self, x: Any, y: Any, /) -> Data:
        """A dense or sparse vector, whose dot product with the weights is the score of `y`."""

    def loss(self, y: Any, y_hat: Any, /) -> float:
        """What answering `y_hat` costs where `y` is right. It is never negative."""

    def inference(self, x: Any, w: Floats, /) -> Any:
        """The output of highest score."""


def _entries(vector: Data) -> tuple[Array, Floats, int]:
    """The places and values that are not 0, and the length."""
    if sparse.issparse(vector):
        row = sparse.coo_array(vector.reshape(1, -1))
        return row.col.astype(np.uint32), _arrays.floats(row.data, "joint_feature", 1), row.shape[1]
    dense = _arrays.floats(np.ravel(vector), "joint_feature", 1)
    places = np.flatnonzero(dense)
    return places.astype(np.uint32), dense[places], len(dense)


def _features(problem: Any, x: Any, output: Any, dim: int, index: int) -> tuple[Array, Floats]:
    places, values, length = _entries(problem.joint_feature(x, output))
    if length != dim:
        raise ValueError(
            f"example {index}: joint_feature gave {length} numbers, and {dim} at first"
        )
    return places, values


def _check_argmaxes(problem: Any, x: Any, gold: Any, dim: int, *, with_loss: bool) -> None:
    """Refuses an argmax that is beaten by the output that it gives under other weights."""
    direction = np.random.default_rng(0).normal(size=dim)
    # Under the smallest weights the loss decides, so an argmax that forgets it shows.
    trials = [direction, -direction, 1e-3 * direction, -1e-3 * direction]
    argmaxes = {"inference": (x,), "loss_augmented_inference": (x, gold)}
    for share_of_loss, (name, arguments) in enumerate(argmaxes.items()):
        if not hasattr(problem, name) or (share_of_loss and not with_loss):
            continue
        outputs = [getattr(problem, name)(*arguments, w.copy()) for w in trials]
        features = [_features(problem, x, output, dim, 0) for output in outputs]
        if not all(np.isfinite(values).all() for _, values in features):
            raise ValueError("example 0: joint_feature must give finite numbers")
        losses = share_of_loss * np.array([float(problem.loss(gold, one)) for one in outputs])
        if not (losses >= 0).all():
            raise ValueError(f"example 0: loss must be 0 or more, not {losses.min():g}")
        for own, w in enumerate(trials):
            scores = losses + [w[places] @ values for places, values in features]
            if scores.max() - scores[own] > 1e-4 * (1 + np.abs(scores).max()):
                goal = "w @ joint_feature" + (" + loss" if share_of_loss else "")
                raise ValueError(
                    f"{name} does not maximise {goal}; if it is a heuristic, pass exact=False"
                )


@dataclass(eq=False, repr=False, kw_only=True)
class CustomModel(Learning):
    """Learns the weights `coef_` of a `Problem`, by default with the structured SVM.

    Pass `exact=False` if inference may miss the best output; no duality gap is then certified.
    Otherwise `fit` tries the argmaxes on the first example, and refuses one that is beaten.
    """

    problem: Problem = field(kw_only=False)
    exact: bool = True

    def fit(self, X: Iterable[Any], y: Iterable[Any], sample_weight: Data = None) -> Self:
        """Train a copy of the problem, `problem_`. An example of weight 2 counts as two."""
        problem: Any = deepcopy(self.problem)
        examples = _arrays.zipped(X, y)
        given = np.ones(len(examples)) if sample_weight is None else sample_weight
        shares = _arrays.floats(given, "sample_weight", 1)
        if len(shares) != len(examples) or not (np.isfinite(shares) & (shares >= 0)).all():
            raise ValueError("sample_weight must have a finite number, 0 or more, for each example")
        examples = list(compress(examples, shares))
        if not examples:
            raise ValueError("there are no examples to train on")
        if hasattr(problem, "initialize"):
            problem.initialize(*map(list, zip(*examples, strict=True)))
        dim = _entries(problem.joint_feature(*examples[0]))[2]
        if self.exact:
            is_ssvm = self.learner in (None, "ssvm")
            _check_argmaxes(problem, *examples[0], dim, with_loss=is_ssvm)

        def oracle(index: int, w: Floats | None, with_loss: bool) -> tuple[Array, Floats, float]:
            x, gold = examples[index]
            if w is None:
                output = gold
            elif not with_loss:
                output = problem.inference(x, w)
            elif hasattr(problem, "loss_augmented_inference"):
                output = problem.loss_augmented_inference(x, gold, w)
            else:
                raise ValueError(
                    "the structured SVM needs loss_augmented_inference(x, y, w); "
                    "learner='perceptron' and learner='perturbed' do without"
                )
            return *_features(problem, x, output, dim, index), float(problem.loss(gold, output))

        weights, summary = _native.fit_problem(
            oracle, shares[shares > 0].tolist(), dim, self.exact, self._options()
        )
        self.problem_: Problem = problem
        self.coef_: Floats = np.array(weights)
        self.summary_: dict[str, Any] = json.loads(summary)
        return self

    def predict(self, X: Iterable[Any]) -> list[Any]:
        """The best output for each input."""
        weights = fitted(self, "coef_")
        return [self.problem_.inference(x, weights.copy()) for x in _arrays.items(X)]

    def score(self, X: Iterable[Any], y: Iterable[Any]) -> float:
        """Minus the mean loss."""
        outputs = _arrays.zipped(self.predict(X), y)
        return 0 - float(np.mean([self.problem_.loss(gold, output) for output, gold in outputs]))
