"""Times `meshci plan --changed-since` among 250 jobs, beside a plan of the whole scope and git's own diff.

Usage: python3 bench/choice.py [FOLDER]. The jobs run once, with this Python, which must be 3.12 or later. FOLDER keeps
their records for the next time.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from plan import MESHCI, median_seconds

JOBS = 250
SHARED_FILES = 250  # Every job of Automodel's imports about as many.
FUNCTIONS = 10
CHANGED_MODELS = 5
TARGET_S = 1.0
TRAIN = f"""import importlib, sys
for name in [f"shared.part{{number}}" for number in range({SHARED_FILES})] + ["models." + sys.argv[1]]:
    module = importlib.import_module(name)
    for number in range(0, {FUNCTIONS}, 2):
        getattr(module, f"function{{number}}")(1)
"""
MODULE = "".join(f"def function{number}(x):\n    return x + {number}\n\n\n" for number in range(FUNCTIONS))


def git(tree: Path, *words: str) -> None:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", "-C", tree, *identity, *words], check=True, capture_output=True)


def run_a_night(tree: Path, state: Path) -> None:
    project = {"scopes": {"nightly": {"recipes": ["recipes/*.yaml"]}}, "clusters": {"one": {"nodes": 2}}}
    files = {"meshci.yaml": json.dumps(project), "train.py": TRAIN}
    files |= {f"shared/part{number}.py": MODULE for number in range(SHARED_FILES)}
    for number in range(JOBS):
        files[f"models/model{number}.py"] = MODULE
        files[f"recipes/job{number}.yaml"] = json.dumps({"ci": {"command": f"{sys.executable} train.py model{number}"}})
    for name, text in files.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text)
    for words in (["init", "--initial-branch=main"], ["add", "--all"], ["commit", "-m", "Start"], ["tag", "night"]):
        git(tree, *words)
    subprocess.run([MESHCI, "run", tree, "--state", state], check=True, capture_output=True)


def change(tree: Path, name: str, function: int) -> None:
    (tree / name).write_text(MODULE.replace(f"x + {function}\n", "-x\n"))


def measure(folder: Path) -> float:
    tree, state = folder / "tree", folder / "state"
    if not state.exists():
        run_a_night(tree, state)

    def plan(*words: str) -> int:
        command: list[str | Path] = [MESHCI, "plan", tree, "--state", state, "--json", *words]
        return len(json.loads(subprocess.check_output(command))["jobs"])

    def time_choice(what: str, jobs: int) -> float:
        for number in range(CHANGED_MODELS):
            change(tree, f"models/model{number}.py", 0)
        if (chosen := plan("--changed-since", "main")) != jobs:
            sys.exit(f"{chosen} jobs were selected, and not {jobs}")
        seconds = median_seconds(lambda: plan("--changed-since", "main"), runs=5)
        print(f"{seconds:6.3f} s  {what}")
        return seconds

    git(tree, "reset", "--hard", "night")
    print(f"{median_seconds(plan, runs=5):6.3f} s  the floor: a plan of the whole scope")
    fresh = time_choice("choosing, with records of the base", CHANGED_MODELS)
    print(f"{median_seconds(lambda: git(tree, 'diff', 'main'), runs=5):6.3f} s  the floor: git diff")
    git(tree, "reset", "--hard", "night")
    for number in range(CHANGED_MODELS):
        change(tree, f"shared/part{number}.py", 1)
    git(tree, "commit", "--all", "-m", "Change what no job runs")
    return max(fresh, time_choice("choosing, once the base has moved on", CHANGED_MODELS))


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        slowest = measure(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve())
    print(f"the target is {TARGET_S} s; load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    return 0 if slowest < TARGET_S else 1


if __name__ == "__main__":
    sys.exit(main())
