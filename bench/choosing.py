"""Measures `meshci plan --changed-since` on the real frameworks. docs/selection.md has the method and the figures.

Usage: python3 bench/choosing.py faults|commits|bytecode [CHECKOUT]. Without a checkout of Automodel, faults are planted
in the installed torchtitan. scripts/demo-frameworks installs what the jobs need.
"""

import argparse
import os
import sys
from pathlib import Path

from selection import projects
from selection.bytecode import check_bytecode
from selection.planted import measure_faults
from selection.upstream import measure_commits


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["faults", "commits", "bytecode"])
    parser.add_argument("checkout", nargs="?", type=os.path.abspath, help="Automodel's; or for `bytecode`, any")
    parser.add_argument("--work", type=os.path.abspath, default="build/choosing", help="keeps each job's result")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sample", type=int, default=8, help="the chosen pairs that are run")
    parser.add_argument("--at-once", type=int, default=2, help="the jobs or plans that run side by side")
    parser.add_argument("--commits", type=int, default=100)
    asked = parser.parse_args()
    if asked.what != "faults" and not asked.checkout:
        parser.error(f"{asked.what} needs a checkout")
    if asked.what == "bytecode":
        return check_bytecode(Path(asked.checkout), asked.commits)
    work = Path(asked.work)
    work.mkdir(parents=True, exist_ok=True)
    project = projects.automodel(work, Path(asked.checkout)) if asked.checkout else projects.torchtitan(work)
    if asked.what == "faults":
        return measure_faults(project, asked.seed, asked.sample, asked.at_once)
    measure_commits(project, asked.commits, asked.at_once)
    return True


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
