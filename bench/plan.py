"""Times `meshci plan --scope release` beside upstream's generator, and again with ten times the recipes.

Usage: python3 bench/plan.py AUTOMODEL_CHECKOUT. The generator needs ruamel.yaml in this Python.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

MESHCI = Path(os.environ.get("MESHCI_BIN", Path(__file__).resolve().parent.parent / "build/bin")) / "meshci"
DISCOVERED = ("llm_finetune", "vlm_finetune", "diffusion/finetune")
COPIES = 10
WANTED_SPEEDUP = 20
MOST_GROWTH = 1.25  # Of the time for each job.


def median_seconds(action: Callable[[], object], runs: int) -> float:
    action()  # Fills the page cache.
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def plan(tree: Path) -> bytes:
    done = subprocess.run([MESHCI, "plan", tree, "--scope", "release", "--json"], capture_output=True, check=False)
    if done.returncode > 1:
        sys.exit(done.stderr.decode())
    return done.stdout


def generate(tree: Path, scratch: Path) -> None:
    """As upstream's CI calls it: once for each test folder."""
    for folder in sorted((tree / "tests/ci_tests/configs").iterdir()):
        script = tree / "tests/ci_tests/utils/generate_ci_tests.py"
        words = ["--automodel-dir", str(tree), "--scope", "release", "--test-folder", folder.name]
        done = subprocess.run([sys.executable, script, *words], cwd=scratch, capture_output=True, check=False)
        if done.returncode != 0:
            sys.exit(done.stderr.decode())


def multiply(tree: Path, copy: Path) -> None:
    shutil.copytree(tree / "examples", copy / "examples")
    for shared in ("tests", "nemo_automodel"):
        (copy / shared).symlink_to(tree / shared)
    for folder in DISCOVERED:
        for number in range(1, COPIES):
            shutil.copytree(tree / "examples" / folder, copy / "examples" / folder / f"copy{number}")


def time_plan(tree: Path, runs: int) -> tuple[float, int]:
    seconds, jobs = median_seconds(lambda: plan(tree), runs), len(json.loads(plan(tree))["jobs"])
    print(f"meshci plan, {jobs:5} jobs  {seconds:7.3f} s  {seconds / jobs * 1e6:5.0f} us a job")
    return seconds, jobs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    tree = parser.parse_args().checkout.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        seconds, jobs = time_plan(tree, runs=11)
        upstream = median_seconds(lambda: generate(tree, Path(scratch)), runs=3)
        print(f"upstream's generator     {upstream:7.3f} s")
        multiply(tree, Path(scratch) / "large")
        large_seconds, large_jobs = time_plan(Path(scratch) / "large", runs=5)

    speedup, growth = upstream / seconds, (large_seconds / large_jobs) / (seconds / jobs)
    print(f"{speedup:.0f} times as fast; the target is {WANTED_SPEEDUP}")
    print(f"a job takes {growth:.2f} times as long in the large tree; the target is at most {MOST_GROWTH}")
    return 0 if speedup >= WANTED_SPEEDUP and growth <= MOST_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main())
