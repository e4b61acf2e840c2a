"""Print TrackEval's MOTA, IDF1, HOTA and switches, pooled, as JSON.

Usage: track_scores.py BENCHMARK GOLD PREDICTED SEQUENCE..., with GOLD/SEQUENCE/gt/gt.txt and
PREDICTED/SEQUENCE.txt.
"""

import contextlib
import json
import sys
from pathlib import Path

import numpy as np

with contextlib.redirect_stdout(sys.stderr):
    from trackeval.datasets import MotChallenge2DBox
    from trackeval.metrics import CLEAR, HOTA, Identity


def scores(benchmark: str, gold: Path, predicted: Path, names: list[str]) -> dict[str, float]:
    def length(name: str) -> int:
        files = [gold / name / "gt/gt.txt", predicted / f"{name}.txt"]
        return max(int(np.loadtxt(file, delimiter=",", usecols=0).max()) for file in files)

    dataset = MotChallenge2DBox(
        {
            "BENCHMARK": benchmark,
            "GT_FOLDER": str(gold),
            "TRACKERS_FOLDER": str(predicted.parent),
            "TRACKERS_TO_EVAL": [predicted.name],
            "TRACKER_SUB_FOLDER": "",
            "SKIP_SPLIT_FOL": True,
            "SEQ_INFO": {name: length(name) for name in names},
        }
    )
    raw = {name: dataset.get_raw_seq_data(predicted.name, name) for name in names}
    videos = {name: dataset.get_preprocessed_seq_data(raw[name], "pedestrian") for name in names}
    clear, identity, hota = (
        metric.combine_sequences({name: metric.eval_sequence(videos[name]) for name in names})
        for metric in (CLEAR(), Identity(), HOTA())
    )
    return {
        "mota": clear["MOTA"],
        "idf1": identity["IDF1"],
        "hota": hota["HOTA"].mean(),
        "switches": int(clear["IDSW"]),
    }


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        pooled = scores(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:])
    print(json.dumps(pooled))
