"""Holds each folder to the folders that it may include. docs/architecture.md says why."""

import re
import subprocess
import sys
from pathlib import Path

# A folder may use those on earlier rows, and not its neighbours.
ROWS = [
    ["common/core"],
    ["common/platform"],
    ["common/logs", "common/yaml"],
    ["recipes", "analysis/changes", "analysis/regression", "analysis/tables", "analysis/triage", "agent", "web"],
    ["store/sql"],
    ["store/history"],
    ["scheduler/policy", "scheduler/executors"],
    ["scheduler/workspace"],
    ["scheduler/driver"],
    ["server/operations", "server/report"],
    ["server/service"],
    ["server/api"],
    ["cli"],
]
# These are held to less: the first two do no I/O, and the agent must link statically.
ONLY = {
    "scheduler/policy": {"common/core"},
    "analysis/regression": {"common/core"},
    "agent": {"common/core", "common/platform", "common/logs"},
    "probes": set(),
}
ALLOWED = {folder: {one for row in ROWS[:n] for one in row} for n in range(len(ROWS)) for folder in ROWS[n]} | ONLY
# meshci-probe reads recipes and flags as the planner does.
PROBE_PROGRAM_MAY_USE = {"common/core", "common/platform", "common/yaml"}
UNRESTRICTED = {"tests", "bench"}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+/)')
# The rest of probes/ is its core, which must build on a machine that has only CUDA's libraries.
BEYOND_PROBE_CORE = re.compile(r'\s*#\s*include\s*("probes/(cpu|program)/|<(?!sys/|netinet/)[\w-]+/)')


def folder_of(path: str) -> str | None:
    return next((folder for folder in ALLOWED if path.startswith(f"{folder}/")), None)


def faults_in(path: Path, text: str) -> list[str]:
    if path.parts[0] in UNRESTRICTED:
        return []
    folder = folder_of(str(path))
    if folder is None:
        return [f"{path}: {path.parent}/ has no row in scripts/lib/check_includes.py"]
    allowed = {folder, *ALLOWED[folder], *(PROBE_PROGRAM_MAY_USE if path.is_relative_to("probes/program") else ())}
    faults = []
    for number, line in enumerate(text.splitlines(), start=1):
        if found := INCLUDE.match(line):
            used = folder_of(found[2])
            if (found[1] == '"' or used) and used not in allowed:
                faults.append(f"{path}:{number}: {folder}/ may not include from {found[2]}")
        if folder == "probes" and path.parts[1] not in ("cpu", "program") and BEYOND_PROBE_CORE.match(line):
            faults.append(f"{path}:{number}: the core of probes/ may use only the standard library, POSIX and CUDA")
    return faults


def main() -> int:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.cpp", "*.cu", "*.h"]
    paths = map(Path, subprocess.check_output(command, text=True).splitlines())
    faults = [fault for path in paths for fault in faults_in(path, path.read_text())]
    sys.stderr.writelines(f"{fault}\n" for fault in faults)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
