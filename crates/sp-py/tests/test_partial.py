"""Answers that are partly known, and features or labels that may be slips."""

import numpy as np
import pytest
from structpred import ChainModel, MatchModel

DIAGONAL = np.eye(6)[:, :, None]
LINKS = [(k, k) for k in range(6)]


@pytest.mark.parametrize("unknown", [True, np.True_, [2, 3, 4, 5], range(2, 6), np.arange(6) > 1])
def test_a_few_links_teach_the_rest(unknown):
    known = {"links": LINKS[:2], "unknown_rows": unknown}
    model = MatchModel().fit([DIAGONAL], [known])
    assert model.predict([DIAGONAL]) == [LINKS]
    assert model.score([DIAGONAL], [known]) == 1
    assert model.predict([DIAGONAL], fixed=[[(0, 1), (1, 0)]]) == [[(0, 1), (1, 0), *LINKS[2:]]]


def test_rows_that_were_left_out_are_refused():
    with pytest.raises(ValueError, match=r"(?s)links nothing.*unknown_rows.*missed_price"):
        MatchModel().fit([DIAGONAL], [LINKS[:2]])


def test_fixed_labels_are_kept():
    chain = np.array([[0.9], [0.8], [0.1]])
    model = ChainModel(learner="crf", alpha=0.1).fit([chain], [["sky", "sky", "sea"]])
    fixed = [["sea", None, "sky"]]
    assert model.predict([chain], fixed)[0][[0, 2]].tolist() == ["sea", "sky"]
    assert model.predict_marginals([chain], fixed)[0][0].tolist() == [1, 0]


def test_labels_that_look_alike_need_an_option():
    X, y = [np.eye(2)], [["sky", "Sky"]]
    with pytest.raises(ValueError, match="literal_labels=True"):
        ChainModel().fit(X, y)
    assert ChainModel(literal_labels=True).fit(X, y).score(X, y) == 1


def test_renamed_features_need_an_option():
    chain, renamed = [{"grey": 0.9}, {"grey": 0.1}], [[{"gray": 0.9}]]
    model = ChainModel(learner="crf", alpha=0.1).fit([chain], [["sky", "sea"]])
    assert model.predict([[{"grey": 0.9, "rare": 1}]])[0].tolist() == ["sky"]
    for ask in model.predict, model.predict_marginals, lambda X: model.score(X, [["sky"]]):
        with pytest.raises(ValueError, match=r"(?s)no feature `gray`.*allow_new_features=True"):
            ask(renamed)
    assert model.set_params(allow_new_features=True).predict(renamed)[0].tolist() == ["sea"]
