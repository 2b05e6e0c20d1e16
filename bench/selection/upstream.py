"""Plans each of a framework's latest commits as a pull request, and adds up the GPU-hours that it would not take."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from selection.projects import Project

# What a maintainer would add to the default patterns, since no job of this scope is made from it. A job that does
# open or import such a file is selected all the same.
DOCUMENTATION = [
    *("**/*.md", "**/*.mdx", "**/*.rst", "docs/**", "LICENSE*"),
    *(".agents/**", ".claude/**", ".github/**", "examples/**", "skills/**", "tests/**", "tutorials/**"),
]


def _plans(project: Project, commits: list[str], added: dict[str, str]) -> Iterator[Any]:
    """One night's records stand in for those of every commit's parent: git is told that the night ran on that tree."""
    night = project.git("rev-parse", "main")

    def with_jobs(commit: str) -> str:
        project.git("read-tree", "-u", "--reset", commit)
        project.write(added)
        project.git("add", "--force", *added)
        return project.git("write-tree")

    try:
        for commit in commits:
            parent = project.git("commit-tree", with_jobs(f"{commit}^"), "-m", "Before")
            project.git("replace", "--force", night, parent)
            project.git("reset", "--soft", project.git("commit-tree", with_jobs(commit), "-p", night, "-m", "After"))
            yield project.meshci("plan", "--changed-since", "main")
    finally:
        project.git("update-ref", "-d", f"refs/replace/{night}")
        project.restore()


def _hours(jobs: list[Any]) -> float:
    return float(sum(job["gpu_hours"] for job in jobs))


def _selects_every_job_blindly(plan: Any) -> bool:
    return any(reason["kind"] == "unknown_change" for job in plan["jobs"] for reason in job["choice"]["reasons"])


def measure_commits(project: Project, count: int) -> None:
    project.night()
    project.restore()
    whole = _hours(project.meshci("plan")["jobs"])
    commits = project.git("rev-list", "--first-parent", "--reverse", f"--max-count={count}", "upstream").split()
    in_package = [one for one in commits if project.git("diff", "--name-only", f"{one}^", one, "--", project.package)]
    tuned = {"meshci.yaml": json.dumps(json.loads(project.added["meshci.yaml"]) | {"documentation": DOCUMENTATION})}
    print(f"{project.package}: {count} commits up to {commits[-1][:8]}, of which {len(in_package)} change the package")
    for name, added in (("default", project.added), ("tuned", project.added | tuned)):
        plans = dict(zip(commits, _plans(project, commits, added), strict=True))
        project.tree.with_suffix(f".{name}.json").write_text(json.dumps(plans))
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
