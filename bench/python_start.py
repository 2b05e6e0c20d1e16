"""Measures what the package inside a job adds to each start of Python, beside the same Python without it.

Usage: python3 bench/python_start.py [PYTHON...]. The default is this Python. It exits 1 if the target is missed.
"""

import json
import os
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from plan import MESHCI

RUNS = 50
MOST_MS = 30


def start_once(python: str, variables: dict[str, str]) -> tuple[float, float]:
    """Returns milliseconds of CPU time and of the clock, from start to exit."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([python, "-c", "pass"], env=variables, check=True)
    seconds, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime), 1000 * seconds


def inside_the_job(result: str, *pythons: str) -> None:
    """The package is on PYTHONPATH. Nodes begin with no bytecode of it, and some jobs forbid writing any."""
    floor = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    package = Path(os.environ["PYTHONPATH"].split(":")[0])
    if not list(package.glob("../records/*.code")):
        sys.exit("the package is not recording")
    rows = []
    for python in pythons:
        for what, extra in (("with no bytecode", {"PYTHONDONTWRITEBYTECODE": "1"}), ("with its bytecode", {})):
            for bytecode in package.rglob("*.pyc"):
                bytecode.unlink()
            pairs = [(*start_once(python, os.environ | extra), *start_once(python, floor)) for _ in range(RUNS)]
            rows.append([python, what, *map(statistics.median, zip(*pairs, strict=True))])
    Path(result).write_text(json.dumps(rows))


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        tree, result = Path(scratch, "tree"), Path(scratch, "result.json")
        tree.mkdir()
        words = [
            sys.executable,
            os.path.abspath(__file__),
            "--inside",
            str(result),
            *(sys.argv[1:] or [sys.executable]),
        ]
        (tree / "job.yaml").write_text(json.dumps({"ci": {"command": shlex.join(words)}}))
        cluster = {"executor": "local", "nodes": 1, "gpus_per_node": 1}
        project = {"name": "start", "scopes": {"nightly": {"recipes": ["job.yaml"]}}, "clusters": {"here": cluster}}
        (tree / "meshci.yaml").write_text(json.dumps(project))
        subprocess.run([MESHCI, "run", tree, "--state", Path(scratch, "state")], stdout=sys.stderr, check=True)
        rows = json.loads(result.read_text())
    for python, what, cpu, clock, floor_cpu, floor_clock in rows:
        print(
            f"{python}, {what}: adds {cpu - floor_cpu:.1f} ms of CPU time to {floor_cpu:.1f}, "
            f"and {clock - floor_clock:.1f} ms by the clock to {floor_clock:.1f}"
        )
    most = max(clock - floor_clock for *_, clock, _, floor_clock in rows)
    print(f"at most {most:.1f} ms; the target is under {MOST_MS}: {'met' if most < MOST_MS else 'MISSED'}")
    return int(not most < MOST_MS)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--inside"]:
        inside_the_job(*sys.argv[2:])
    else:
        sys.exit(main())
