"""Print motmetrics' MOTA, IDF1 and switches and TrackEval's HOTA, pooled, as JSON.

Usage: track_scores.py GOLD PREDICTED, with GOLD/SEQUENCE/gt/gt.txt and PREDICTED/SEQUENCE.txt.
"""

import contextlib
import json
import sys
from pathlib import Path
from typing import Any

import motmetrics
import numpy as np

with contextlib.redirect_stdout(sys.stderr):
    from trackeval.datasets import MotChallenge2DBox
    from trackeval.metrics import HOTA


def compare(gold_file: Path, predicted_file: Path) -> tuple[Any, Any]:
    """Give one sequence's motmetrics accumulator and its HOTA result."""
    gold, predicted = (np.loadtxt(file, delimiter=",") for file in (gold_file, predicted_file))
    gold = gold[gold[:, 6] != 0]
    data: dict[str, Any] = {"gt_ids": [], "tracker_ids": [], "similarity_scores": []}
    for name, rows in (("gt", gold), ("tracker", predicted)):
        ids, rows[:, 1] = np.unique(rows[:, 1], return_inverse=True)
        data[f"num_{name}_ids"], data[f"num_{name}_dets"] = len(ids), len(rows)
    events = motmetrics.MOTAccumulator(auto_id=True)
    for frame in np.union1d(gold[:, 0], predicted[:, 0]):
        objects, boxes = (rows[rows[:, 0] == frame] for rows in (gold, predicted))
        # motmetrics' own overlaps fail on NumPy 2.
        ious = MotChallenge2DBox._calculate_box_ious(objects[:, 2:6], boxes[:, 2:6])
        events.update(objects[:, 1], boxes[:, 1], np.where(1 - ious <= 0.5, 1 - ious, np.nan))
        data["gt_ids"].append(objects[:, 1].astype(int))
        data["tracker_ids"].append(boxes[:, 1].astype(int))
        data["similarity_scores"].append(ious)
    return events, HOTA().eval_sequence(data)


def main(gold: Path, predicted: Path) -> None:
    files = sorted(predicted.glob("*.txt"))
    results = {file.stem: compare(gold / file.stem / "gt/gt.txt", file) for file in files}
    table = motmetrics.metrics.create().compute_many(
        [events for events, _ in results.values()],
        metrics=["mota", "idf1", "num_switches"],
        generate_overall=True,
    )
    pooled = table.loc["OVERALL"].rename({"num_switches": "switches"})
    hota = HOTA().combine_sequences({name: result[1] for name, result in results.items()})
    print(json.dumps({**pooled.to_dict(), "hota": hota["HOTA"].mean()}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
