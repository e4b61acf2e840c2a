"""Time pyAgrum's exact engines on all marginals of a net, and print the faster one's as JSON.

Usage: agrum.py NET.bif ROUNDS. Reading the net is not timed, and compiling it is.
"""

import json
import sys
import time
from typing import Any

import pyagrum


def measure(net: pyagrum.BayesNet, engine: str, rounds: int) -> dict[str, Any]:
    """Give the best round's seconds, and the marginals."""
    seconds = []
    for _ in range(rounds):
        start = time.perf_counter()
        inference = getattr(pyagrum, engine)(net)
        inference.setNumberOfThreads(1)
        inference.makeInference()
        posteriors = {node: inference.posterior(node) for node in net.nodes()}
        seconds.append(time.perf_counter() - start)
        marginals = {net.variable(node).name(): p.tolist() for node, p in posteriors.items()}
        del inference, posteriors
    return {"engine": engine, "seconds": min(seconds), "marginals": marginals}


def main(path: str, rounds: int) -> None:
    pyagrum.setNumberOfThreads(1)
    net = pyagrum.loadBN(path)
    engines = ["LazyPropagation", "ShaferShenoyInference"]
    timings = [measure(net, engine, rounds) for engine in engines]
    print(json.dumps(min(timings, key=lambda timing: timing["seconds"])))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
