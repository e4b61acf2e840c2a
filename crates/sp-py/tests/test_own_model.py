"""A model in Python, and how long training behaves."""

import _thread
import signal
import threading
from itertools import count

import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from structpred import ChainModel, CustomModel, Segmenter, oracles


class Chain:
    def joint_feature(self, x, y):
        onehot = np.eye(3)[y]
        return np.append(onehot.T @ x, onehot[:-1].T @ onehot[1:])

    def loss(self, y, y_hat):
        return np.sum(y != y_hat)

    def inference(self, x, w, costs=0):
        return oracles.viterbi(x @ w[:9].reshape(3, 3).T + costs, w[9:].reshape(3, 3))

    def loss_augmented_inference(self, x, y, w):
        return self.inference(x, w, 1 - np.eye(3)[y])


class SparseChain(Chain):
    def joint_feature(self, x, y):
        return sparse.csr_matrix(super().joint_feature(x, y))


@pytest.mark.parametrize("learner", ["perceptron", "ssvm", "perturbed"])
def test_every_learner_of_an_argmax_trains_it(chains, learner):
    assert CustomModel(Chain(), learner=learner, max_iter=15).fit(*chains).score(*chains) > -0.5


def test_solvers_and_sparse_features_agree_on_the_optimum(chains):
    X, y = chains[0][:15], chains[1][:15]
    one = CustomModel(Chain(), alpha=0.5, tol=1e-3).fit(X, y).summary_
    other = (
        CustomModel(SparseChain(), alpha=0.5, tol=1e-3, solver="cutting-plane").fit(X, y).summary_
    )
    assert one["objective"] == pytest.approx(other["objective"], abs=1e-3)


def test_a_weighted_example_counts_as_repeated_ones(chains):
    X, y, counts = chains[0][:6], chains[1][:6], [3, 0, 1, 1, 2, 1]
    model = CustomModel(Chain(), alpha=2, tol=1e-3, solver="cutting-plane")
    weighted = model.fit(X, y, sample_weight=counts).summary_["objective"]
    places = np.repeat(range(6), counts)
    repeated = model.fit([X[at] for at in places], [y[at] for at in places]).summary_["objective"]
    assert weighted == pytest.approx(repeated, abs=2e-3)
    assert weighted != pytest.approx(model.fit(X, y).summary_["objective"], abs=0.01)
    with pytest.raises(ValueError, match="sample_weight"):
        model.fit(X, y, sample_weight=[1, -1] * 3)


@pytest.mark.parametrize("model", [ChainModel(), CustomModel(Chain())])
def test_training_that_stops_early_gives_a_convergence_warning(chains, model):
    with pytest.warns(ConvergenceWarning, match="did not converge.*max_iter allows") as caught:
        model.set_params(alpha=1e-3, max_iter=1).fit(*chains)
    assert caught[0].filename == __file__


def test_its_exceptions_come_back(chains):
    for changes, kind, message in [
        ({"loss_augmented_inference": lambda *_: 1 / 0}, ZeroDivisionError, "zero"),
        ({"loss": lambda *_: -1}, ValueError, "loss must be 0 or more"),
        (
            {"joint_feature": lambda self, x, y: np.ones(next(self.lengths))},
            ValueError,
            "at first",
        ),
        ({"joint_feature": lambda *_: [np.inf] * 18}, ValueError, "finite"),
    ]:
        for exact in True, False:
            faulty = type("Faulty", (Chain,), changes | {"lengths": count(18)})()
            with pytest.raises(kind, match=message):
                CustomModel(faulty, exact=exact).fit(*chains)
    with pytest.raises(ValueError, match="perturbed"):
        CustomModel(Chain(), learner="crf").fit(*chains)


def test_an_argmax_that_is_none_is_refused(chains):
    X, y = chains[0][:5], chains[1][:5]
    for name, method in [
        ("inference", lambda self, x, w, costs=0: Chain.inference(self, x, -w, costs)),
        ("loss_augmented_inference", lambda self, x, y, w: self.inference(x, w)),
    ]:
        faulty = type("Faulty", (Chain,), {name: method})()
        with pytest.raises(ValueError, match=f"^{name} does not maximise"):
            CustomModel(faulty).fit(X, y)
        assert not CustomModel(faulty, exact=False, max_iter=2).fit(X, y).summary_["exact"]
    # The perceptron never adds the loss.
    assert CustomModel(faulty, learner="perceptron").fit(X, y).score(X, y) > -1


def test_training_lets_other_threads_run_and_answers_ctrl_c(chains, rng):
    # A shell's background job inherits an ignored SIGINT, and would then train for ever.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    pictures = rng.random((2, 16, 16))
    endless = {"solver": "subgradient", "alpha": 1e-4, "tol": 1e-15}
    for model, data in [
        (ChainModel(**endless), chains),
        (CustomModel(Chain(), **endless), chains),
        (Segmenter(feature_steps=10**9), (pictures, pictures > 0.5)),
    ]:
        threading.Timer(0.3, _thread.interrupt_main).start()
        with pytest.raises(KeyboardInterrupt):
            model.fit(*data)


def test_progress_reaches_python(chains, capsys):
    ChainModel(alpha=0.1, verbose=True).fit(*chains)
    assert "pass 1" in capsys.readouterr().err


def test_a_remedy_names_parameters_and_leaves_the_users_text(chains):
    with pytest.raises(ValueError, match=r'help: train it with learner="crf"$'):
        ChainModel(learner="perceptron").fit(*chains).predict_marginals(chains[0])
    model = ChainModel(alpha=0.1).fit([[{"grey": 0.9}, {"grey": 0.1}]], [["sky", "sea"]])
    with pytest.raises(ValueError, match=r"(?s)`a --seed 1`.*allow_new_features=True"):
        model.predict([[{"a --seed 1": 0.9}]])
