"""Combine an aligner's two directions in each of the usual ways (Koehn, Och and Marcu, 2003).

Usage: symmetrise.py FORWARD REVERSE LINES. Prints a JSON object that gives, for each method,
the Pharaoh links of the first LINES pairs.
"""

import json
import sys
from collections.abc import Callable
from itertools import islice, product
from pathlib import Path

Links = set[tuple[int, int]]


def read(path: str, lines: int) -> list[Links]:
    with Path(path).open(encoding="utf-8") as file:
        split = ([link.split("-") for link in line.split()] for line in islice(file, lines))
        return [{(int(i), int(j)) for i, j in links} for links in split]


def unlinked_ends(links: Links, i: int, j: int) -> int:
    """Count how many of source word i and target word j have no link yet."""
    return all(i != source for source, _ in links) + all(j != target for _, target in links)


def grow_diag(forward: Links, reverse: Links) -> Links:
    """Grow the intersection by neighbouring links of the union that reach an unlinked word."""
    links = forward & reverse
    grown = True
    while grown:
        grown = False
        for i, j in sorted((forward | reverse) - links):
            neighbours = product((i - 1, i, i + 1), (j - 1, j, j + 1))
            if unlinked_ends(links, i, j) and not links.isdisjoint(neighbours):
                links.add((i, j))
                grown = True
    return links


def grow_diag_final(forward: Links, reverse: Links, ends: int) -> Links:
    """Add to grow_diag any link of either direction with that many unlinked ends."""
    links = grow_diag(forward, reverse)
    for i, j in sorted(forward) + sorted(reverse):
        if unlinked_ends(links, i, j) >= ends:
            links.add((i, j))
    return links


METHODS: dict[str, Callable[[Links, Links], Links]] = {
    "forward": lambda forward, _: forward,
    "reverse": lambda _, reverse: reverse,
    "intersection": lambda forward, reverse: forward & reverse,
    "union": lambda forward, reverse: forward | reverse,
    "grow-diag": grow_diag,
    "grow-diag-final": lambda forward, reverse: grow_diag_final(forward, reverse, ends=1),
    "grow-diag-final-and": lambda forward, reverse: grow_diag_final(forward, reverse, ends=2),
}


def pharaoh(links: Links) -> str:
    return " ".join(f"{i}-{j}" for i, j in sorted(links)) + "\n"


def main(forward: str, reverse: str, lines: int) -> None:
    pairs = list(zip(read(forward, lines), read(reverse, lines), strict=True))
    combined = {name: "".join(pharaoh(f(*pair)) for pair in pairs) for name, f in METHODS.items()}
    print(json.dumps(combined))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
