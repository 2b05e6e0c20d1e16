"""Scores `meshci triage` on the public logs that logs.jsonl lists.

Usage: python3 bench/triage_logs/score.py CLONES [--meshci PATH] [--list FILE]. CLONES holds a clone of each repository,
bare or not, as OWNER/NAME. docs/triage.md#accuracy describes the labels.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
MESHCI = HERE.parents[1] / "build/bin/meshci"
TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class Label:
    repository: str
    commit: str
    paths: list[str]
    category: str
    ranks: list[int]
    line: int | None  # In the first of `paths`.
    note: str
    also: str | None = None
    why_also: str | None = None
    advice: str | None = None  # The advice that was judged. Any other needs a new judgement.
    why_misleading: str | None = None


@dataclass(frozen=True)
class Result:
    label: Label
    category: str
    ranks: list[int]
    summary: str
    advice: str

    @property
    def right_category(self) -> bool:
        return self.category in (self.label.category, self.label.also)

    @property
    def right_with_rank(self) -> bool:
        return self.right_category and set(self.ranks) <= set(self.label.ranks)

    @property
    def rank_left_out(self) -> bool:
        return self.right_category and bool(self.label.ranks) and not self.ranks

    @property
    def advice_judged(self) -> bool:
        return self.advice == self.label.advice

    @property
    def advice_misleads(self) -> bool:
        return self.advice_judged and self.label.why_misleading is not None


def git(clone: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(["git", "-C", clone, *arguments], capture_output=True, timeout=TIMEOUT_SECONDS)


def missing_clones(labels: list[Label], clones: Path) -> list[str]:
    """Returns the command that makes each clone which is absent, or which lacks a listed commit."""
    incomplete = {
        label.repository
        for label in labels
        if git(clones / label.repository, "cat-file", "-e", f"{label.commit}^{{commit}}").returncode != 0
    }
    # Some commits are only in pull requests, which a plain clone leaves out.
    return [
        shlex.join(["git", "clone", "--mirror", f"https://github.com/{repository}", str(clones / repository)])
        for repository in sorted(incomplete)
    ]


def diagnose(label: Label, clones: Path, meshci: Path) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, Path(path).name) for path in label.paths]
        for path, file in zip(label.paths, files, strict=True):
            shown = git(clones / label.repository, "show", f"{label.commit}:{path}")
            if shown.returncode != 0:
                sys.exit(f"error: {label.repository}: {shown.stderr.decode(errors='replace').strip()}")
            file.write_bytes(shown.stdout)
        command = [meshci, "triage", "--json", "--one-job", *files]
        ran = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    results = json.loads(ran.stdout)["results"] if ran.stdout else []
    if len(results) != 1:
        sys.exit(f"error: no diagnosis of {label.repository} {label.paths[0]}:\n{ran.stdout}{ran.stderr}")
    found = results[0]
    ranks = sorted({*found["ranks"], found["rank"]} - {None})
    return Result(label, found["category"], ranks, found["summary"], found["advice"] or "")


def print_section(title: str, results: list[Result]) -> None:
    if results:
        print(f"{title}:\n")
    for result in results:
        label = result.label
        print(f"  {label.repository} {label.commit[:12]}:{label.paths[0]}")
        print(f"    label   {label.category}, ranks {label.ranks}: {label.note}")
        print(f"    triage  {result.category}, ranks {result.ranks}: {result.summary}")
        print(f"    advice  {result.advice or '(none)'}")
        if result.advice_misleads:
            print(f"    but     {label.why_misleading}")
        print()


def print_report(results: list[Result]) -> None:
    categories = [result for result in results if result.right_category]
    with_rank = [result for result in categories if result.right_with_rank]
    left_out = [result for result in results if result.rank_left_out]
    unjudged = [result for result in with_rank if not result.advice_judged]
    misleading = [result for result in with_rank if result.advice_misleads]

    print_section("Wrong category", [result for result in results if not result.right_category])
    print_section("Wrong rank", [result for result in categories if not result.right_with_rank])
    print_section("Misleading advice", misleading)
    print_section("No rank, though the log shows one", left_out)
    print_section("Advice for you to judge", unjudged)

    def share(count: int) -> str:
        return f"{count} of {len(results)} ({count / len(results):.0%})"

    print(f"Category                   {share(len(categories))}")
    print(f"Category and rank          {share(len(with_rank))}, of which {len(left_out)} leave the rank out")
    if unjudged:
        print(f"Category, rank and advice  not known until the advice of {len(unjudged)} logs is judged")
    else:
        print(f"Category, rank and advice  {share(len(with_rank) - len(misleading))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--meshci", type=Path, default=MESHCI)
    parser.add_argument("--list", type=Path, default=HERE / "logs.jsonl")
    arguments = parser.parse_args()
    if not arguments.meshci.is_file():
        sys.exit(f"error: there is no {arguments.meshci}. Build it, or name it with --meshci.")

    labels = [Label(**json.loads(line)) for line in arguments.list.read_text().splitlines()]
    if commands := missing_clones(labels, arguments.clones):
        sys.exit("\n  ".join(["error: these clones are missing, or lack a listed commit. Make them anew:", *commands]))
    print_report([diagnose(label, arguments.clones, arguments.meshci.resolve()) for label in labels])


if __name__ == "__main__":
    main()
