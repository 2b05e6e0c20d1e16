"""Times trivial local jobs on 8 slots beside `xargs -P8`, at 200 jobs, a tenth of that and ten times that.

The state directory is under $TMPDIR, whose disk should be one that you would give it.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from plan import MESHCI, median_seconds

SLOTS, JOBS, MOST_RATIO = 8, 200, 6
MOST_GROWTH = 1.25  # Of the time for each job.


def make_tree(tree: Path, jobs: int) -> None:
    (tree / "recipes").mkdir(parents=True)
    cluster = {"executor": "local", "nodes": SLOTS, "gpus_per_node": 1}
    project = {"name": "trivial", "scopes": {"nightly": {"recipes": ["recipes/*.yaml"]}}, "clusters": {"here": cluster}}
    # Each attempt would otherwise copy every recipe, which is the cost that trees.py measures.
    (tree / "meshci.yaml").write_text(json.dumps({**project, "link": ["recipes"]}))
    for number in range(jobs):
        (tree / f"recipes/job{number}.yaml").write_text('ci: {command: "true"}')


def measure(root: Path, jobs: int, runs: int) -> tuple[float, float]:
    """Returns meshci's seconds for each job, and its ratio to xargs."""

    def with_meshci() -> None:
        command = [str(MESHCI), "run", str(root / "tree"), "--state", tempfile.mkdtemp(dir=root)]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)

    def with_xargs() -> None:
        subprocess.run(["xargs", f"-P{SLOTS}", "-n1", "sh", "-c"], input=b"true\n" * jobs, check=True)

    make_tree(root / "tree", jobs)
    ours, floor = median_seconds(with_meshci, runs), median_seconds(with_xargs, runs)
    print(
        f"{jobs:5} jobs: {ours:6.3f} s, {ours / jobs * 1000:.1f} ms each; xargs {floor:.3f} s; {ours / floor:.1f} times"
    )
    return ours / jobs, ours / floor


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch, "small"), JOBS // 10, runs=5)
        each, ratio = measure(Path(scratch, "usual"), JOBS, runs=5)
        growth = measure(Path(scratch, "large"), JOBS * 10, runs=1)[0] / each
    print(f"{ratio:.1f} times what xargs takes; the target is at most {MOST_RATIO}")
    print(f"a job takes {growth:.2f} times as long among {JOBS * 10}; the target is at most {MOST_GROWTH}")
    return 0 if ratio <= MOST_RATIO and growth <= MOST_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main())
