"""Scores `meshci changepoints` beside Apache Otava, on labelled real series. Otava is `pip install apache-otava`.

Usage: change_points.py MESHCI FOLDER

FOLDER holds labels.jsonl, whose lines are {"file": NAME, "changes": [ROW, ...]}, and those files. Each is a CSV with a
header, and the values in its second column. docs/change-points.md says where such series come from.
"""

import json
import random
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from otava.analysis import compute_change_points

MARGIN = 5  # A change counts if it is within this many rows of a label.
WINDOW = 90

Finder = Callable[[list[float]], list[int]]


@dataclass
class Series:
    values: list[float]
    changes: list[int]


def read_series(folder: Path) -> Iterator[Series]:
    for line in (folder / "labels.jsonl").read_text().splitlines():
        label = json.loads(line)
        rows = (folder / label["file"]).read_text().splitlines()[1:]
        yield Series([float(row.split(",")[1]) for row in rows], label["changes"])


def with_added_steps(labelled: list[Series]) -> Iterator[Series]:
    """Real noise with a known step of 3 to 8 times its size, since few real steps have a label."""
    dice = random.Random(1)
    for series in labelled:
        for start in range(0, len(series.values) - WINDOW + 1, WINDOW):
            window = series.values[start : start + WINDOW]
            noise = statistics.median(abs(one - other) for one, other in pairwise(window)) / 0.954
            if noise == 0 or any(start - MARGIN <= row < start + WINDOW + MARGIN for row in series.changes):
                continue
            at, size = dice.randrange(10, WINDOW - 10), dice.choice((-1, 1)) * dice.uniform(3, 8) * noise
            yield Series([value + size * (row >= at) for row, value in enumerate(window)], [at])


def by_meshci(values: list[float]) -> list[int]:
    table = "value\n" + "".join(f"{value!r}\n" for value in values)
    command = [sys.argv[1], "changepoints", "--json", "-"]
    done = subprocess.run(command, input=table, capture_output=True, text=True, check=True)
    return [change["index"] for change in json.loads(done.stdout)["metrics"]["value"]]


def by_otava(values: list[float]) -> list[int]:
    """With its defaults."""
    return [int(change.index) for change in compute_change_points(values)[0]]


def is_near(row: int, rows: list[int]) -> bool:
    return any(abs(row - other) <= MARGIN for other in rows)


def score(find: Finder, cases: list[Series]) -> str:
    hits = others = 0
    for series in cases:
        found = find(series.values)
        hits += sum(is_near(row, found) for row in series.changes)
        others += sum(not is_near(row, series.changes) for row in found)
    labels = sum(len(series.changes) for series in cases)
    return f"{hits:4} of {labels:3} found {others:4} other changes"


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    everything = list(read_series(Path(sys.argv[2])))
    changed = [series for series in everything if series.changes]
    groups = {
        "series with labelled steps": changed,
        "series with none": [series for series in everything if not series.changes],
        "windows with an added step": list(with_added_steps(changed)),
    }
    for title, cases in groups.items():
        print(f"{len(cases)} {title}, of {sum(len(series.values) for series in cases):,} rows")
        for name, find in (("meshci", by_meshci), ("Otava", by_otava)):
            print(f"  {name:8}{score(find, cases)}")


if __name__ == "__main__":
    main()
