"""The library's notes as Python's warnings."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from sklearn.exceptions import ConvergenceWarning

_PACKAGE = Path(__file__).parent
_CAP = ContextVar("cap", default="max_iter")


@contextmanager
def cap_named(name: str) -> Iterator[None]:
    """Within it, warnings give this name to the option that caps the passes."""
    token = _CAP.set(name)
    try:
        yield
    finally:
        _CAP.reset(token)


def warn(text: str) -> None:
    """Warn at the line that called into the package, which is where Python's filters look."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and Path(frame.f_code.co_filename).parent == _PACKAGE:
        frame, level = frame.f_back, level + 1
    is_unconverged = text.startswith("training did not converge")
    text = text.replace("max_iter ", f"{_CAP.get()} ")
    warnings.warn(text, ConvergenceWarning if is_unconverged else UserWarning, stacklevel=level)
