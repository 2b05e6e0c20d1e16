"""Trains with the real torchtitan and NeMo Automodel, with `ci.record` on and off, and compares the two.

Losses and weights must be the same bit for bit, and torch.compile must do the same work. A second job without the
record shows how much two runs' step times differ by chance. Each framework's source is copied into the tree, so that
its functions are recorded. scripts/test-frameworks installs the frameworks. It exits 1 on a difference or a miss.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from plan import MESHCI

EXAMPLE = Path(__file__).resolve().parent.parent / "examples/frameworks"
RANKS, WARM_UP_STEPS, MOST_SHARE = 2, 3, 0.01
# Each framework's package, and its recipe in the example.
FRAMEWORKS = {"torchtitan": ("torchtitan", "titan_moe_ep2"), "automodel": ("nemo_automodel", "automodel_moe_ep2")}
START_THE_PROBE = """
import framework_probe
MENDS["torch"] = lambda torch: (mend_torch(torch), framework_probe.start(torch))
"""


def edit(path: Path, old: str, new: str) -> None:
    text = path.read_text()
    if old not in text:
        sys.exit(f"{path.name} no longer has {old!r}")
    path.write_text(text.replace(old, new))


def make_tree(tree: Path, framework: str, backend: str) -> Path:
    """Returns the recipe."""
    package, name = FRAMEWORKS[framework]
    shutil.copytree(EXAMPLE, tree, ignore=shutil.ignore_patterns("__pycache__", "envs"))
    (tree / "envs").symlink_to((EXAMPLE / "envs").resolve())
    shutil.copytree(next(EXAMPLE.glob(f"envs/{framework}/lib/*/site-packages/{package}")), tree / package)
    shutil.copy(Path(__file__).with_name("framework_probe.py"), tree / "without_gpu")
    with (tree / "without_gpu/sitecustomize.py").open("a") as file:
        file.write(START_THE_PROBE)
    recipe = tree / f"recipes/{name}.yaml"
    if backend and framework == "torchtitan":
        edit(tree / "titan_configs.py", "    config.model.local_compile_regions = []\n", "")
    elif backend:
        edit(recipe, "strategy: fsdp2, ep_size: 2", "strategy: fsdp2, enable_compile: true")
    return recipe


def train(root: Path, framework: str, backend: str, steps: int, records: list[bool]) -> list[list[dict[str, Any]]]:
    """Runs one job for each of `records`, all at once. Returns the probe's result for each rank of each."""
    tree = root / "tree"
    recipe = make_tree(tree, framework, backend)
    edit(recipe, "max_steps: 4" if framework == "torchtitan" else "max_steps: 8", f"max_steps: {steps}")
    scopes = {}
    for turn, record in enumerate(records):
        for rank in range(RANKS):
            os.mkfifo(root / f"turn-{turn}-{rank}")
        probe = {"FOLDER": root, "TURN": turn, "TURNS": len(records), "STEPS": steps, "BACKEND": backend}
        variables = {f"PROBE_{name}": str(value) for name, value in probe.items()}
        # Each job compiles for itself, and has the same hashes of strings.
        variables |= {"PYTHONPATH": "without_gpu:.", "PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1"}
        variables["TORCHINDUCTOR_CACHE_DIR"] = str(root / f"inductor-{turn}")
        ci = {"python": "envs/torchtitan/bin/python", "record": record, "env_vars": variables}
        ci["stall_timeout"] = "00:15:00"  # A job waits while the others compile.
        scopes[f"turn{turn}"] = {"recipes": [str(recipe.relative_to(tree))], "ci": ci}
    cluster = {"executor": "local", "nodes": RANKS, "gpus_per_node": 1}
    project = {"name": "bench", "format": "torchtitan", "link": ["envs"], "scopes": scopes, "clusters": {"c": cluster}}
    (tree / "meshci.yaml").write_text(json.dumps(project))
    without_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    runs = [
        subprocess.Popen([MESHCI, "run", tree, "--scope", scope, "--state", root / scope], stdout=2, env=without_gpu)
        for scope in scopes
    ]
    if any([run.wait() for run in runs]):
        sys.exit(f"a job failed; its state directory is kept in {root}")
    return [
        [json.loads((root / f"result-{turn}-{rank}").read_text()) for rank in range(RANKS)]
        for turn in range(len(records))
    ]


def step_seconds(job: list[dict[str, Any]]) -> float:
    """The last step is slowed by the count of its audit events."""
    times: list[float] = [seconds for rank in job for seconds in rank["cpu_s"][WARM_UP_STEPS:-1]]
    return sum(times) / len(times)


def compare(framework: str, backend: str, steps: int) -> bool:
    """Under torch.compile only sameness is judged."""
    root = Path(tempfile.mkdtemp())
    records = [True, False] if backend else [True, False, False]
    jobs = train(root, framework, backend, steps, records)
    shutil.rmtree(root)
    first = jobs[0][0]
    if [job[0]["is_recorded"] for job in jobs] != records or len(set(first["losses"])) < steps / 2:
        sys.exit("the jobs did not record or train as they were asked to")
    if backend and first["compiled"]["graphs"] == 0:
        sys.exit("nothing was compiled")
    print(f"{framework}, {f'compiled with {backend}' if backend else 'eager'}, {steps} steps on {RANKS} ranks")
    is_well = True
    for what in ("losses", "weights", "compiled") if backend else ("losses", "weights"):
        recorded, floor = ([rank[what] for rank in job] for job in jobs[:2])
        is_well &= recorded == floor
        print(f"  {what}: {'the same' if recorded == floor else f'DIFFERENT: {recorded} against {floor}'}")
    if backend:
        print("  rank 0:", ", ".join(f"{count} {name}" for name, count in first["compiled"].items()))
        return is_well
    with_record, without, again = map(step_seconds, jobs)
    share = 2 * with_record / (without + again) - 1
    print(
        f"  CPU time of a step: {1000 * with_record:.2f} ms, beside {1000 * without:.2f} and {1000 * again:.2f} without"
        f" the record: {share:+.2%}; the target is under {MOST_SHARE:.0%}: {'met' if share < MOST_SHARE else 'MISSED'}"
    )
    events, added_s = Counter(first["events"]), first["event_s"] - jobs[1][0]["event_s"]
    print(
        f"  {events.total()} audit events a step, each {1e9 * added_s:.0f} ns dearer, make"
        f" {events.total() * added_s / without:.2%}: {dict(events.most_common(3))}"
    )
    return is_well and share < MOST_SHARE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--framework", nargs="+", choices=FRAMEWORKS, default=[*FRAMEWORKS])
    parser.add_argument("--backend", nargs="+", default=["none", "inductor"], help="of torch.compile, or none")
    parser.add_argument("--steps", type=int, default=60)
    options = parser.parse_args()
    backends = ["" if backend == "none" else backend for backend in options.backend]
    results = [compare(framework, backend, options.steps) for framework in options.framework for backend in backends]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
