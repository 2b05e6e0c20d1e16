"""Measures what an attempt's own tree costs, beside `cp -a` and `rm -rf` of the same tree.

Usage: python3 bench/trees.py [FOLDER]. It works in FOLDER, so name a work_dir to measure that file system.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MESHCI = Path(os.environ.get("MESHCI_BIN", Path(__file__).resolve().parent.parent / "build/bin")) / "meshci"
FILE_BYTES = 8192
FILES_A_FOLDER = 20
JOBS = 4
ROUNDS = 3


def make_tree(tree: Path, files: int) -> None:
    for number in range(files):
        folder = tree / f"package{number // FILES_A_FOLDER}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"module{number}.py").write_bytes(os.urandom(FILE_BYTES))
    (tree / "recipes").mkdir(parents=True)
    for number in range(JOBS):
        (tree / f"recipes/job{number}.yaml").write_text("ci: {command: touch added}")
    project = {"scopes": {"nightly": {"recipes": ["recipes/*.yaml"]}}, "clusters": {"one": {"nodes": 1}}}
    (tree / "meshci.yaml").write_text(json.dumps(project))


def seconds(*command: str | Path) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def one_round(folder: Path) -> tuple[float, float, float, float]:
    """A pipeline of one job, each further job of it, cp and rm. The jobs share one node, and so run in turn."""
    run: list[str | Path] = [MESHCI, "run", folder / "tree", "--state", folder / "state"]
    one, many = seconds(*run, "--job", "job0"), seconds(*run)
    copy = seconds("cp", "-a", folder / "tree", folder / "copy")
    return one, (many - one) / (JOBS - 1), copy, seconds("rm", "-rf", folder / "copy")


def main() -> None:
    print(f"{'files':>6} {'first job':>10} {'each more':>10} {'cp -a':>7} {'rm -rf':>7} {'kept':>8}")
    for files in (0, 2000, 20000):
        with tempfile.TemporaryDirectory(dir=sys.argv[1] if sys.argv[1:] else None) as scratch:
            folder = Path(scratch)
            make_tree(folder / "tree", files)
            one, more, copy, remove = map(
                statistics.median, zip(*(one_round(folder) for _ in range(ROUNDS)), strict=True)
            )
            kept = sum(path.stat().st_size for path in (folder / "state/work").rglob("*") if path.is_file())
            print(f"{files:>6} {one:>9.2f}s {more:>9.2f}s {copy:>6.2f}s {remove:>6.2f}s {kept:>7}B", flush=True)
    print(f"load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
