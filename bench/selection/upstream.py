"""Plans each of a framework's latest commits as a pull request, and adds up the GPU-hours that it would not take."""

import json
from collections import ChainMap, Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from selection.projects import Project

# What a maintainer would add to the default patterns, since no job of this scope is made from it. A job that does
# open or import such a file is selected all the same.
DOCUMENTATION = [
    *("**/*.md", "**/*.mdx", "**/*.rst", "docs/**", "LICENSE*"),
    *(".agents/**", ".claude/**", ".github/**", "examples/**", "skills/**", "tests/**", "tutorials/**"),
]


def _plans(project: Project, added: dict[str, str], copy: Project, commits: list[str]) -> dict[str, Any]:
    """One night's records stand in for those of every commit's parent: git is told that the night ran on that tree."""
    night = copy.git("rev-parse", "main")

    def with_jobs(commit: str) -> str:
        copy.git("read-tree", "-u", "--reset", commit)
        copy.write(added)
        copy.git("add", "--force", *added)
        return copy.git("write-tree")

    plans = {}
    copy.restore()
    try:
        for commit in commits:
            copy.git("replace", "--force", night, copy.git("commit-tree", with_jobs(f"{commit}^"), "-m", "Before"))
            copy.git("reset", "--soft", copy.git("commit-tree", with_jobs(commit), "-p", night, "-m", "After"))
            plans[commit] = project.plan_change(copy)
    finally:
        copy.git("update-ref", "-d", f"refs/replace/{night}")
    return plans


def _hours(jobs: list[Any]) -> float:
    return float(sum(job["gpu_hours"] for job in jobs))


def _selects_every_job_blindly(plan: Any) -> bool:
    return any(reason["kind"] == "unknown_change" for job in plan["jobs"] for reason in job["choice"]["reasons"])


def measure_commits(project: Project, count: int, at_once: int) -> None:
    project.night()
    copies = [project.copy(f"upstream-{number}") for number in range(at_once)]
    whole = _hours(project.meshci("plan")["jobs"])
    commits = project.git("rev-list", "--first-parent", "--reverse", f"--max-count={count}", "upstream").split()
    in_package = [one for one in commits if project.git("diff", "--name-only", f"{one}^", one, "--", project.package)]
    tuned = {"meshci.yaml": json.dumps(json.loads(project.added["meshci.yaml"]) | {"documentation": DOCUMENTATION})}
    print(f"{project.package}: {count} commits up to {commits[-1][:8]}, of which {len(in_package)} change the package")
    plans: dict[str, Any] = {}
    for name, added in (("default", project.added), ("tuned", project.added | tuned)):
        # More patterns can alter only a plan in which some file is unknown.
        left = [one for one in commits if one not in plans or _selects_every_job_blindly(plans[one])]
        with ThreadPoolExecutor(at_once) as pool:
            turns = [left[first::at_once] for first in range(at_once)]
            plans |= ChainMap(*pool.map(partial(_plans, project, added), copies, turns))
        saved = {commit: 1 - _hours(plan["jobs"]) / whole for commit, plan in plans.items()}
        shares = Counter("none" if share > 0.999 else "all" if share < 0.001 else "some" for share in saved.values())
        print(
            f"  with the {name} `documentation`: {sum(saved.values()) / count:.0%} of GPU-hours saved,",
            f"and {sum(map(saved.__getitem__, in_package)) / len(in_package):.0%} over those that change the package",
        )
        print(
            f"    {shares['none']} select no job, {shares['some']} some, and {shares['all']} all,",
            f"{sum(map(_selects_every_job_blindly, plans.values()))} of them for a file that no record can speak for",
        )
