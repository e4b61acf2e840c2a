"""The library's notes as Python's warnings."""

import inspect
import warnings
from pathlib import Path

from sklearn.exceptions import ConvergenceWarning

_PACKAGE = Path(__file__).parent


def warn(text: str) -> None:
    """Warn at the line that called into the package, which is where Python's filters look."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and Path(frame.f_code.co_filename).parent == _PACKAGE:
        frame, level = frame.f_back, level + 1
    is_unconverged = text.startswith("training did not converge")
    warnings.warn(text, ConvergenceWarning if is_unconverged else UserWarning, stacklevel=level)
