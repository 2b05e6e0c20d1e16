"""Runs clang-tidy on every unit of the build that has not already passed as it is.

Usage: tidy.py CLANG_TIDY BUILD_DIR CACHE_DIR

A pass is remembered under a hash of all that decides it: the tool, its settings, the flags and each file that
the unit includes. So only new and changed targets cost time, and a changed header has its users checked again.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Clang blames std::stable_sort's callers for what libstdc++ 12 uses inside it. GCC still reports real deprecations.
OPTIONS = ["--quiet", "--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-deprecated-declarations"]


@dataclass(frozen=True)
class Unit:
    sources: list[Path]
    flags: list[str]
    inputs: frozenset[Path]
    key: str


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def listed(*patterns: str) -> list[Path]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *patterns]
    return [ROOT / name for name in subprocess.check_output(command, cwd=ROOT, text=True).splitlines()]


def sources_of(entry: dict[str, str], build: Path) -> list[Path]:
    """The file itself, or those that CMake has joined in it. Generated ones are left out."""
    file = Path(entry["file"])
    joined = re.findall(r'#include "(.*)"', file.read_text()) if file.parent.name == "Unity" else [file]
    return [path for name in joined if not (path := Path(name).resolve()).is_relative_to(build.resolve())]


def including(sources: list[Path]) -> str:
    return "".join(f'#include "{path}"  // NOLINT(bugprone-suspicious-include)\n' for path in sources)


def describe(entry: dict[str, str], build: Path, setup: str) -> Unit:
    words = shlex.split(entry["command"])
    compiler, *flags = [word for word in words[: words.index("-o")] if word != "-Werror"]
    sources = sources_of(entry, build)
    command = [compiler, *flags, "-M", "-x", "c++", "-"]
    rule = subprocess.check_output(command, input=including(sources), cwd=entry["directory"], text=True)
    inputs = {Path(entry["directory"], name).resolve() for name in shlex.split(rule.replace("\\\n", " "))[1:]}
    # Without the checkout's own path, so that a fresh clone finds the same passes.
    facts = [setup, *flags, *sorted(f"{path} {digest(path)}".replace(str(ROOT), "") for path in inputs)]
    key = hashlib.sha256("\n".join(facts).replace(str(ROOT), "").encode()).hexdigest()
    return Unit(sources, flags, frozenset(inputs), key)


def check(unit: Unit, tidy: Path, cache: Path) -> bool:
    # The folder decides which .clang-tidy holds. The static analyzer looks into included files only under this name.
    with tempfile.NamedTemporaryFile("w", dir=unit.sources[0].parent, prefix=".UnifiedSource", suffix=".cpp") as joined:
        joined.write(including(unit.sources))
        joined.flush()
        command = [str(tidy), *OPTIONS, joined.name, "--", *unit.flags]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        (cache / unit.key).touch()
    else:
        print(done.stdout or done.stderr, end="", flush=True)
    return done.returncode == 0


def main() -> int:
    tidy, build, cache = map(Path, sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([tidy, "--version"], text=True)
    setup = " ".join([version, *OPTIONS, *map(digest, sorted(listed("*.clang-tidy")))])
    entries = json.loads((build / "compile_commands.json").read_text())
    entries = [entry for entry in entries if sources_of(entry, build)]

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        units = list(pool.map(lambda entry: describe(entry, build, setup), entries))
        due = [unit for unit in units if not (cache / unit.key).exists()]
        due.sort(key=lambda unit: -len(unit.sources))  # So that no large one is left to run alone at the end.
        print(f"{len(due)} of {len(units)} units are new or changed", flush=True)
        passes = list(pool.map(lambda unit: check(unit, tidy, cache), due))

    unreached = set(listed("*.cpp", "*.cu", "*.h")).difference(*(unit.inputs for unit in units))
    if not any(source.suffix == ".cu" for unit in units for source in unit.sources):
        print("This build has no CUDA back end, so its files are not checked")
        unreached -= set(listed("probes/cuda", "tests/probes/simulated_gpu"))
    for path in sorted(unreached):
        print(f"{path}: no target builds or includes this file, so it cannot be checked")
    return 0 if all(passes) and not unreached else 1


if __name__ == "__main__":
    sys.exit(main())
