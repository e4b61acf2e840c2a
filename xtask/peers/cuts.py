"""Pose labelling problems on VOC photographs, time a peer on them, and print the results as JSON.

Usage: cuts.py VOC2012 LABELS SMOOTHING PHOTOGRAPHS ROUNDS SCORES. The peer is PyMaxflow for two
labels, and one expansion cycle of gco-wrapper for more. SCORES receives little-endian f64: for each
photograph its pixels' scores, then the scores of disagreeing to the right and downwards.
"""

import json
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import gco
import maxflow
import numpy as np
from numpy.typing import NDArray
from PIL import Image

SIZE = (500, 375)
VOID = 255
# Colours are counted in this many steps of each channel.
STEPS = 16
# gco takes whole numbers, so both sides get costs in these units.
GCO_UNIT = 0.01

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


@dataclass
class Problem:
    """The costs of each pixel's labels, and of disagreeing with the next pixel."""

    unary: Floats
    right: Floats
    down: Floats

    def scores(self) -> Floats:
        is_binary = self.unary.shape[2] == 2
        pixels = self.unary[..., 0] - self.unary[..., 1] if is_binary else -self.unary
        return np.concatenate([pixels.ravel(), -self.right.ravel(), -self.down.ravel()])


def photographs(voc: Path) -> Iterator[tuple[Integers, Integers]]:
    for name in (voc / "ImageSets/Segmentation/train.txt").read_text().split():
        photo = Image.open(voc / f"JPEGImages/{name}.jpg").convert("RGB")
        mask = Image.open(voc / f"SegmentationClass/{name}.png")
        yield np.asarray(photo, dtype=np.int64), np.asarray(mask, dtype=np.int64)


def colour_bins(photo: Integers) -> Integers:
    return np.asarray((photo * STEPS // 256) @ [STEPS**2, STEPS, 1])


def histograms(photo: Integers, mask: Integers, labels: int) -> Floats:
    """Count each colour under each label; objects beyond the last label count as the last."""
    cells = (colour_bins(photo) * labels + np.minimum(mask, labels - 1))[mask != VOID]
    return np.bincount(cells, minlength=STEPS**3 * labels).reshape(-1, labels).astype(np.float64)


def pose(photo: Integers, counts: Floats, smoothing: float) -> Problem:
    """Colour-histogram costs, and GrabCut's contrast-sensitive Potts weights."""
    costs = -np.log((counts + 1) / (counts + 1).sum(axis=0))
    right, down = ((np.diff(photo, axis=axis) ** 2).sum(axis=2) for axis in (1, 0))
    scale = right.mean() + down.mean()
    weights = (smoothing * np.exp(-contrast / scale) for contrast in (right, down))
    return Problem(costs[colour_bins(photo)], *weights)


def time_pymaxflow(problem: Problem) -> tuple[float, Integers]:
    height, width, _ = problem.unary.shape
    right, down = np.pad(problem.right, ((0, 0), (0, 1))), np.pad(problem.down, ((0, 1), (0, 0)))
    ground, figure = (np.ascontiguousarray(problem.unary[..., label]) for label in (0, 1))
    start = time.perf_counter()
    graph = maxflow.Graph[float](height * width, 2 * height * width)
    nodes = graph.add_grid_nodes((height, width))
    graph.add_grid_edges(nodes, right, np.array([[0, 0, 0], [0, 0, 1], [0, 0, 0]]), symmetric=True)
    graph.add_grid_edges(nodes, down, np.array([[0, 0, 0], [0, 0, 0], [0, 1, 0]]), symmetric=True)
    graph.add_grid_tedges(nodes, figure, ground)
    graph.maxflow()
    labels = graph.get_grid_segments(nodes)
    return time.perf_counter() - start, labels.astype(np.int64)


def time_gco(problem: Problem) -> tuple[float, Integers]:
    """Time the expansion alone: the wrapper sets up its graph in slow Python."""
    height, width, labels = problem.unary.shape
    pixels = np.arange(height * width).reshape(height, width)
    graph = gco.GCO()
    graph.create_general_graph(pixels.size, labels, False)
    graph.set_data_cost(problem.unary.reshape(-1, labels).astype(np.int32))
    graph.set_all_neighbors(
        np.r_[pixels[:, :-1].ravel(), pixels[:-1].ravel()],
        np.r_[pixels[:, 1:].ravel(), pixels[1:].ravel()],
        np.r_[problem.right.ravel(), problem.down.ravel()].astype(np.int32),
    )
    graph.set_smooth_cost(1 - np.eye(labels, dtype=np.int32))
    start = time.perf_counter()
    graph.expansion(1)
    seconds = time.perf_counter() - start
    answer = graph.get_labels().astype(np.int64)
    graph.destroy_graph()
    return seconds, answer


def main(voc: Path, labels: int, smoothing: float, count: int, rounds: int, out: Path) -> None:
    everything = list(photographs(voc))
    chosen = [pair for pair in everything if pair[1].shape == SIZE[::-1]][:count]
    if labels == 2:
        problems = [pose(photo, histograms(photo, mask, 2), smoothing) for photo, mask in chosen]
    else:
        counts = np.sum([histograms(*pair, labels) for pair in everything], axis=0)
        exact = (pose(photo, counts, smoothing) for photo, _ in chosen)
        problems = [Problem(*(np.rint(x / GCO_UNIT) for x in vars(p).values())) for p in exact]
    np.concatenate([problem.scores() for problem in problems]).astype("<f8").tofile(out)
    solve = time_pymaxflow if labels == 2 else time_gco
    results = []
    for problem in problems:
        seconds, answer = min((solve(problem) for _ in range(rounds)), key=lambda run: run[0])
        results.append({"seconds": seconds, "labels": answer.ravel().tolist()})
    print(json.dumps(results))


if __name__ == "__main__":
    voc, labels, smoothing, count, rounds, out = sys.argv[1:]
    main(Path(voc), int(labels), float(smoothing), int(count), int(rounds), Path(out))
