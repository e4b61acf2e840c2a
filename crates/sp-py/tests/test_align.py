"""The aligner refuses in Python what the command refuses, in Python's words."""

import pytest
from structpred import Aligner

NOUNS = {"cat": "chat", "dog": "chien", "fox": "renard"}
COLOURS = {"red": "rouge", "black": "noir", "grey": "gris"}
# The links are a cycle, so they fit with their sides swapped too.
PAIRS = [(f"{c} {n} sleeps", f"dort {COLOURS[c]} {NOUNS[n]}") for n in NOUNS for c in COLOURS]
PAIRS += [(word, other) for word, other in (NOUNS | COLOURS | {"sleeps": "dort"}).items()] * 3
LINKS = [[(0, 1), (1, 2), (2, 0)]] * 9 + [[(0, 0)]] * 21
QUICK = {"alpha": 0.01, "max_fertility": 1, "missed_price": 2}


@pytest.fixture
def aligner():
    return Aligner(**QUICK).fit(PAIRS, LINKS)


def test_swapped_languages(aligner):
    swapped = [pair[::-1] for pair in PAIRS]
    for call in [
        lambda: aligner.predict(swapped),
        lambda: aligner.score(swapped, LINKS),
        lambda: Aligner(corpus=swapped).fit(PAIRS),
    ]:
        with pytest.raises(ValueError, match=r"(?s)seem to be swapped.*pass keep_order=True"):
            call()
    assert len(aligner.set_params(keep_order=True).predict(swapped)) == len(PAIRS)


def test_swapped_sides_of_links(aligner):
    swapped = [[link[::-1] for link in links] for links in LINKS]
    for call in aligner.score, Aligner(**QUICK).fit:
        with pytest.raises(ValueError, match="pass swap_links=True"):
            call(PAIRS, swapped)
    other = Aligner(**QUICK, swap_links=True).fit(PAIRS, swapped)
    assert other.weights_ == aligner.weights_
    assert [sorted(links) for links in other.predict(PAIRS)] == list(map(sorted, swapped))


def test_links_from_one_and_links_of_only_some_pairs(aligner):
    ones = [[(source + 1, target + 1) for source, target in links] for links in LINKS]
    with pytest.raises(ValueError, match="pass one_based=True"):
        aligner.score(PAIRS, ones)
    assert Aligner(**QUICK, one_based=True).fit(PAIRS, ones).predict(PAIRS) == ones
    some = LINKS[:15] + [[]] * 15
    with pytest.raises(ValueError, match="pass allow_unlinked=True"):
        aligner.score(PAIRS, some)
    assert aligner.set_params(allow_unlinked=True).evaluate(PAIRS, some)["recall"] == 1


def test_text_that_is_not_split(aligner):
    raw = [("the fox sleeps", "狐狸在睡觉")]
    for call in aligner.predict, Aligner().fit:
        with pytest.raises(ValueError, match=r"(?s)target sentences.*pass pre_split=True"):
            call(raw)
    with pytest.warns(UserWarning, match="punctuation") as caught:
        aligner.predict([("red cat sleeps.", "dort rouge chat.")])
    assert caught[0].filename == __file__
    assert len(aligner.set_params(pre_split=True).predict(raw)) == 1
