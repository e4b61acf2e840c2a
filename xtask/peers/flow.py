"""Time OR-tools on a min-cost flow of any amount from node 0 to node 1, and print JSON.

Usage: flow.py ARCS ROUNDS, where ARCS holds each unit arc's tail, head and cost as little-endian
i32.
"""

import json
import sys
import time

import numpy as np
from ortools.graph.python.min_cost_flow import SimpleMinCostFlow


def main(path: str, rounds: int) -> None:
    tails, heads, costs = np.fromfile(path, dtype="<i4").reshape(-1, 3).T.copy()
    capacities = np.ones(len(tails), dtype=np.int64)
    most = int((tails == 0).sum())
    seconds = []
    for _ in range(rounds):
        solver = SimpleMinCostFlow()
        solver.add_arcs_with_capacity_and_unit_cost(tails, heads, capacities, costs)
        # A free arc back to the source makes the amount free.
        solver.add_arc_with_capacity_and_unit_cost(1, 0, most, 0)
        start = time.perf_counter()
        status = solver.solve()
        seconds.append(time.perf_counter() - start)
        if status != solver.OPTIMAL:
            sys.exit(f"OR-tools ended with {status}")
    print(json.dumps({"seconds": min(seconds), "cost": solver.optimal_cost()}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
