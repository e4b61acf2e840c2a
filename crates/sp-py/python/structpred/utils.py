"""The helper of `sklearn_crfsuite.utils`."""

from collections.abc import Iterable
from typing import Any

from structpred._sequences import listed

__all__ = ["flatten"]


def flatten(y: Iterable[Iterable[Any]]) -> list[Any]:
    """The items of all sequences, in one list."""
    return [item for sequence in listed(y, "y") for item in sequence]
