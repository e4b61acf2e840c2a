"""Python's values as JSON that keeps their types. Unlike a pickle, reading it runs no code.

None, booleans, numbers, strings and lists stand for themselves. Any other value is an object whose
one key names its type.
"""

import json
from collections.abc import Callable, Mapping
from datetime import date, datetime
from decimal import Decimal
from os import PathLike, fsdecode
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


def _array_parts(array: Any) -> list[Any]:
    if array.dtype.kind not in "biufmMOSU" or array.dtype == np.longdouble != np.float64:
        raise TypeError(f"a value of the type {array.dtype} cannot be stored")
    items = array.astype(np.int64) if array.dtype.kind in "mM" else array
    return [array.dtype.str, list(array.shape), items.ravel().tolist()]


def _array(parts: list[Any]) -> Any:
    dtype, shape, items = parts
    # `np.array` would take items that are tuples for rows.
    flat = np.fromiter(items, object) if np.dtype(dtype) == object else np.array(items, dtype)
    return flat.reshape(shape)


def _scalar(parts: list[Any]) -> Any:
    return _array(parts)[()]


def _random_state(state: list[Any]) -> np.random.RandomState:
    generator = np.random.RandomState()
    generator.set_state(tuple(state))
    return generator


def _sorted(items: Any) -> list[Any]:
    return sorted(items, key=repr)


# Each name's classes, how to take such a value apart, and how to put it together. A subclass
# comes before its base.
_TYPES: dict[str, tuple[Any, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "scalar": (np.generic, lambda value: _array_parts(np.asarray(value)), _scalar),
    "array": (np.ndarray | pd.Index, lambda value: _array_parts(np.asarray(value)), _array),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "tuple": (tuple, list, tuple),
    "set": (set, _sorted, set),
    "frozenset": (frozenset, _sorted, frozenset),
    "dict": (Mapping, lambda value: [list(item) for item in value.items()], dict),
    "path": (PathLike, fsdecode, Path),
    "decimal": (Decimal, str, Decimal),
    "timestamp": (pd.Timestamp, pd.Timestamp.isoformat, pd.Timestamp),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "interval": (
        pd.Interval,
        lambda value: [value.left, value.right, value.closed],
        lambda parts: pd.Interval(*parts),
    ),
    "random": (np.random.RandomState, lambda value: list(value.get_state()), _random_state),
}


def _encoded(value: Any) -> Any:
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, list):
        return [_encoded(item) for item in value]
    for name, (kind, take_apart, _) in _TYPES.items():
        if isinstance(value, kind):
            return {name: _encoded(take_apart(value))}
    raise TypeError(f"a value of the type {type(value).__name__} cannot be stored")


def _decoded(tagged: dict[str, Any]) -> Any:
    ((name, parts),) = tagged.items()
    return _TYPES[name][2](parts)


def dumps(value: Any) -> str:
    """Raises TypeError for an object of any other class."""
    return json.dumps(_encoded(value), separators=(",", ":"))


def loads(text: str | bytes) -> Any:
    try:
        return json.loads(text, object_hook=_decoded)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise ValueError(
            "the estimator's state in this file cannot be read; update structpred"
        ) from error
