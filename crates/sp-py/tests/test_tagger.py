"""`Tagger` makes the checks and the choices of `sp tag`."""

import numpy as np
import pytest
from structpred import CRF, Tagger, metrics

X = [["in", "New", "York"], ["Ada", "sings"], ["we", "like", "New", "York"], ["we", "like", "it"]]
Y = [["O", "B-LOC", "I-LOC"], ["B-PER", "O"], ["O", "O", "B-LOC", "I-LOC"], ["O", "O", "O"]]


def test_spans_are_well_formed_unless_asked_otherwise():
    tagger, new = Tagger().fit(X, Y), [["Ada", "York"]]
    for sentences in new, new * 2:
        assert tagger.set_params(legal=False).predict(sentences)[0] == ["B-PER", "I-LOC"]
        assert tagger.set_params(legal=None).predict(sentences)[0] != ["B-PER", "I-LOC"]


def test_tokens_unlike_those_of_training_are_refused():
    columns = [[(word, f"L{len(word)}") for word in words] for words in X]
    swapped = [[token[::-1] for token in tokens] for tokens in columns]
    tagger = Tagger().fit(columns, Y)
    assert tagger.score(columns, Y) == 1
    with pytest.raises(ValueError, match=r"(?s)columns 1 and 2 seem to be swapped.*checks=False"):
        tagger.score(swapped, Y)
    assert tagger.set_params(checks=False).score(swapped, Y) < 1

    crf = CRF().fit([[{"word": word} for word in words] for words in X], Y)
    with pytest.raises(ValueError, match="knows no attribute"):
        crf.predict([[{"w": word} for word in words] for words in X * 2])


@pytest.mark.parametrize("hole", ["?", "NA", None, np.nan])
def test_unknown_labels_are_not_learned(hole):
    x, y = X + [X[1]] * 3, Y + [[hole, "O"]] * 3
    with pytest.warns(UserWarning, match="taken as an unknown label"):
        tagger = Tagger().fit(x, y)
    assert tagger.predict([X[1]]) == [Y[1]] and tagger.score(x, y) == 1
    with pytest.raises(ValueError, match="literal_labels=True"):
        Tagger().fit([["a", "b", "c"]], [["N", hole, "V"]])


@pytest.mark.parametrize("estimator", [CRF(c1=0.1, c2=0.3), Tagger(tol=1e-9)])
def test_a_weight_equals_so_many_copies(estimator):
    x, weights = [[{"w": word} for word in words] for words in X], [3, 1, 2, 0]
    copies = np.repeat(range(4), weights)
    copied = estimator.fit([x[k] for k in copies], [Y[k] for k in copies]).weights_
    assert estimator.fit(x, Y, sample_weight=weights).weights_ == pytest.approx(copied, abs=5e-3)
    for wrong in [1, 2], [1, 1, 1, -1], [0] * 4, [1, 1, 1, np.nan]:
        with pytest.raises(ValueError, match="sample_weight"):
            estimator.fit(x, Y, sample_weight=wrong)


def test_span_scores():
    gold, predicted = [["B-X", "I-X", "O", "B-X"]], [["I-X", "I-X", "O", "B-X"]]
    assert metrics.span_scores(gold, predicted) == (1, 1, 1)
    assert metrics.span_scores(gold, predicted, strict=True) == pytest.approx((1, 1 / 2, 2 / 3))
    with pytest.raises(ValueError, match="do not mark spans"):
        metrics.span_f1_score([[1, 2, 0]], [[1, 0, 0]])


@pytest.mark.parametrize(
    ("scheme", "letters"), [("IOB2", "BI"), ("IOE2", "IE"), ("IOBES", "BIES"), ("BILOU", "BILU")]
)
@pytest.mark.parametrize("form", ["{0}-{1}", "{1}-{0}"])
def test_span_scores_are_those_of_seqeval(rng, scheme, letters, form):
    theirs, schemes = (pytest.importorskip(f"seqeval.{name}") for name in ("metrics", "scheme"))
    labels = ["O"] + [form.format(letter, kind) for letter in letters for kind in ("PER", "LOC")]
    gold, noise = rng.choice(labels, (2, 300, 6))
    both = gold.tolist(), np.where(rng.random(gold.shape) < 0.2, noise, gold).tolist()
    suffix = form.startswith("{1}")
    strict = theirs.f1_score(*both, mode="strict", scheme=getattr(schemes, scheme), suffix=suffix)
    assert metrics.span_f1_score(*both, strict=True, scheme=scheme) == pytest.approx(strict)
    # Its default mode does not know the letters L and U.
    if scheme != "BILOU":
        assert metrics.span_f1_score(*both) == pytest.approx(theirs.f1_score(*both, suffix=suffix))


def test_sentences_without_any_span_score_zero():
    assert metrics.span_scores([["O", "O"]], [["O", "O"]], strict=True) == (0, 0, 0)
