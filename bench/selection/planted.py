"""Compares the jobs that each planted fault selects with those that it really fails."""

import random
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any

from selection.faults import Fault, draw_faults, plant
from selection.projects import Project


class Trials:
    def __init__(self, project: Project, at_once: int) -> None:
        self.project = project
        self.sound = project.night()
        self._free: SimpleQueue[Project] = SimpleQueue()
        for number in range(at_once):
            self._free.put(project.copy(str(number)))

    @contextmanager
    def _with(self, faults: list[Fault]) -> Iterator[Project]:
        copy = self._free.get()
        try:
            copy.restore()
            plant(copy.tree, faults)
            yield copy
        finally:
            self._free.put(copy)

    def chosen_for(self, fault: Fault) -> set[str]:
        with self._with([fault]) as copy:
            return {job["name"] for job in self.project.plan_change(copy)["jobs"]}

    def failure(self, job: str, faults: list[Fault]) -> str | None:
        """A job also fails if a loss or a gradient's norm is not what it was."""

        def run() -> Any:
            with self._with(faults) as copy:
                return copy.run("--job", job)[job]

        result = self.project.once(repr((job, faults)), run)
        return None if result == self.sound[job] else result if isinstance(result, str) else "its numbers differ"

    def culprits(self, job: str, faults: list[Fault]) -> list[list[Fault]]:
        """The smallest groups of the faults that fail the job. If there are none, that takes one run."""
        if not faults or not self.failure(job, faults):
            return []
        middle = len(faults) // 2
        halves = self.culprits(job, faults[:middle]) + self.culprits(job, faults[middle:]) if middle else []
        return halves or [faults]


def _print_choices(chosen: dict[Fault, set[str]], jobs: int) -> None:
    shares = Counter((fault.kind, bool(names) + (len(names) == jobs)) for fault, names in chosen.items())
    print(f"  {'faults that select':24}{'no job':>8}{'some':>8}{'all':>8}")
    for kind in dict.fromkeys(fault.kind for fault in chosen):
        print(f"  {kind:24}" + "".join(f"{shares[kind, share]:8}" for share in range(3)))


def measure_faults(project: Project, seed: int, sample: int, at_once: int) -> bool:
    trials = Trials(project, at_once)
    jobs, faults = sorted(trials.sound), draw_faults(project, seed)
    with ThreadPoolExecutor(at_once) as pool:
        chosen = dict(zip(faults, pool.map(trials.chosen_for, faults), strict=True))
        pairs = [(job, fault) for fault in faults for job in sorted(chosen[fault])]
        print(f"{project.package}: {len(faults)} faults, {len(jobs)} jobs, and {len(pairs)} pairs of them chosen")
        _print_choices(chosen, len(jobs))

        groups = pool.map(lambda job: trials.culprits(job, [one for one in faults if job not in chosen[one]]), jobs)
        tried = random.Random(seed).sample(pairs, sample)
        failures = pool.map(lambda pair: trials.failure(pair[0], [pair[1]]), tried)
        missed = [(job, group) for job, found in zip(jobs, groups, strict=True) for group in found]
        for job, group in missed:
            print(f"  MISSED: {job} with {', '.join(map(str, group))}: {trials.failure(job, group)}")
        print(f"  missed: {len(missed)} of the {len(faults) * len(jobs) - len(pairs)} pairs that were not chosen")
        outcomes = dict(zip(tried, failures, strict=True))
    for (job, fault), failure in outcomes.items():
        print(f"  {job} with {fault}: {failure or 'passes'}")
    print(f"  really fail: {sum(map(bool, outcomes.values()))} of {sample} chosen pairs")
    return not missed
