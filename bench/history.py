"""Times the analysis of a year of 1,000 jobs, and one night's run and report after 120 nights and after 365.

One real night is run, and its rows are copied for the others, with noisy metrics, planted steps and a few failures.
"""

import contextlib
import json
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from plan import MESHCI, median_seconds

JOBS = 1000
METRICS = {"tps": 25_000, "peak_mem_gib": 60, "last_loss": 1.8, "duration_s": 900, "peak_host_mem_gib": 200}
FAILING = 20  # Jobs that fail every night.
YEAR = 365
EARLIER = 120  # From here on, a night's report looks at a full window.
MOST_SECONDS = 5
MOST_GROWTH = 1.25
DAY_US = 86_400_000_000


def meshci(root: Path, *words: str) -> bytes:
    command = [str(MESHCI), *words, "--json", "--state", str(root / "state")]
    done = subprocess.run(command, cwd=root / "tree", capture_output=True, check=False)
    if done.returncode > 1:
        sys.exit(done.stderr.decode())
    return done.stdout


def make_project(tree: Path) -> None:
    (tree / "recipes").mkdir(parents=True)
    project = {"name": "year", "scopes": {"nightly": {"recipes": ["recipes/*"], "hold_after": 0}}}
    # Each attempt would otherwise copy every recipe, which is the cost that trees.py measures.
    (tree / "meshci.yaml").write_text(json.dumps({**project, "link": ["recipes"], "clusters": {"c": {"nodes": 64}}}))
    step = "echo 'step 0 | loss 1.8 | mem 60 GiB | tps 25000'"
    for job in range(JOBS + FAILING):
        (tree / f"recipes/{job}.yaml").write_text(json.dumps({"ci": {"command": step if job < JOBS else "exit 1"}}))
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for words in (["init"], ["add", "--all"], ["commit", "--message=Begin"]):
        subprocess.run(["git", *identity, *words], cwd=tree, check=True, capture_output=True)


def copy_rows(database: sqlite3.Connection, table: str, where: str, **changed: str) -> None:
    columns = [changed.get(row[1], row[1]) for row in database.execute(f"PRAGMA table_info({table})")]
    database.execute(f"INSERT INTO {table} SELECT {', '.join(columns)} FROM {table} WHERE {where}")


def fill(database: sqlite3.Connection, nights: int) -> int:
    """Makes the first night into this many, and returns the number of planted steps."""
    size = JOBS + FAILING
    for night in range(2, nights + 1):
        shift, key = (night - 1) * size, f"key || '-{night}'"
        commit = f"'{night:040}'"
        copy_rows(database, "pipelines", "id = 1", id=str(night), position=str(night), key=key, commit_sha=commit)
        copy_rows(database, "jobs", "pipeline_id = 1", id=f"id + {shift}", pipeline_id=str(night))
        copy_rows(database, "attempts", f"id <= {size}", id=f"id + {shift}", job_id=f"job_id + {shift}", key=key)
        copy_rows(database, "steps", f"attempt_id <= {size}", attempt_id=f"attempt_id + {shift}")
    database.execute(f"UPDATE pipelines SET created_at = created_at - ({nights} + 1 - id) * {DAY_US}")
    ago = f"({nights} - (id - 1) / {size}) * {DAY_US}"
    database.execute(f"UPDATE attempts SET started_at = started_at - {ago}, ended_at = ended_at - {ago}")
    database.execute("DELETE FROM points")
    noise, planted = random.Random(1), 0
    for series, metric in database.execute("SELECT id, metric FROM series").fetchall():
        step_at = noise.randrange(10, nights - 10) if noise.random() < 0.2 else nights
        planted += step_at < nights
        levels = (METRICS[metric] * (1.2 if night >= step_at else 1) for night in range(nights))
        points = [(series, night, level * noise.gauss(1, 0.01)) for night, level in enumerate(levels, 1)]
        database.executemany("INSERT INTO points VALUES (?, ?, ?)", points)
    return planted


def make_history(root: Path, nights: int) -> tuple[int, float]:
    """Returns the number of planted steps, and the seconds that the first night took."""
    make_project(root / "tree")
    seconds = time_run(root)
    with contextlib.closing(sqlite3.connect(root / "state/meshci.db")) as database, database:
        # A job this short may end before its memory is sampled.
        columns = "project, branch, scope, recipe, variant, cluster"
        database.execute(
            f"INSERT OR IGNORE INTO series ({columns}, metric) SELECT {columns}, 'peak_host_mem_gib' FROM series"
        )
        return fill(database, nights), seconds


def time_run(root: Path) -> float:
    began = time.perf_counter()
    meshci(root, "run")
    return time.perf_counter() - began


def read_points(root: Path) -> None:
    """The floor: SQLite visits every point, and does nothing with it."""
    with contextlib.closing(sqlite3.connect(root / "state/meshci.db")) as database:
        database.execute("SELECT count(value) FROM points").fetchall()


def time_night(root: Path, nights: int) -> tuple[float, float]:
    time_run(root)  # The copied nights have left no ledger, and this one does.
    run, report = time_run(root), median_seconds(lambda: meshci(root, "report"), runs=5)
    print(f"after {nights} nights: a night's run {run:.1f} s, and its report {report:.2f} s")
    return run, report


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        short, long = Path(scratch) / "short", Path(scratch) / "long"
        planted, first_night = make_history(long, YEAR)
        changes = json.loads(meshci(long, "regressions", "--all"))["changes"]
        found = sum(change["kind"] == "confirmed" for change in changes)
        seconds = median_seconds(lambda: meshci(long, "regressions", "--all"), runs=5)
        floor = median_seconds(lambda: read_points(long), runs=5)
        print(f"{JOBS} jobs x {len(METRICS)} metrics x {YEAR} nights: {seconds:.2f} s; the target is {MOST_SECONDS}")
        print(f"it confirmed {found} changes, and {planted} were planted; SQLite alone reads them in {floor:.2f} s")
        print(f"with no history: a night's run {first_night:.1f} s")
        make_history(short, EARLIER)
        before, after = time_night(short, EARLIER), time_night(long, YEAR)
    growth = max(late / early for early, late in zip(before, after, strict=True))
    print(f"three times the history takes at most {growth:.2f} times as long; the target is {MOST_GROWTH}")
    return 0 if seconds < MOST_SECONDS and growth <= MOST_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main())
