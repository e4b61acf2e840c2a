"""Time lap and SciPy on square score matrices, and print the results as JSON.

Usage: assignment.py MATRICES SIZE ROUNDS, where MATRICES holds little-endian f64, row by row.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import lap
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment


def measure(
    solve: Callable[[NDArray[np.float64]], Any], scores: NDArray[np.float64], rounds: int
) -> dict[str, Any]:
    """Give the best round's seconds per matrix, and each matrix's optimal score."""
    # Both peers minimise. Converting the scores is not their work, so it is not timed.
    costs = list(1.0 - scores)
    seconds = []
    for _ in range(rounds):
        start = time.perf_counter()
        answers = [solve(cost) for cost in costs]
        seconds.append((time.perf_counter() - start) / len(costs))
    rows = np.arange(scores.shape[1])
    # In both peers' answers, the second item is each row's column.
    optima = [float(s[rows, answer[1]].sum()) for s, answer in zip(scores, answers, strict=True)]
    return {"seconds": min(seconds), "optima": optima}


def main(path: str, size: int, rounds: int) -> None:
    scores = np.fromfile(path, dtype="<f8").reshape(-1, size, size)
    solvers = {"lap.lapjv": lap.lapjv, "SciPy": linear_sum_assignment}
    print(json.dumps({name: measure(solve, scores, rounds) for name, solve in solvers.items()}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
