"""A real Slurm cluster, and a project that runs on it."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BIN, PATIENCE_S, by_name, wait_for

SCRIPT = Path(__file__).with_name("slurm-lab")

# Each rank leaves one file for each time that it starts. A first attempt then waits for the file `go`.
MARK = 'mktemp "$MARKS/$MESHCI_JOB.$MESHCI_ATTEMPT.$RANK.XXXXXX" >/dev/null'
AWAIT_GO = 'while [ $MESHCI_ATTEMPT = 1 ] && [ ! -e "$MARKS/../go" ]; do sleep 0.2; done'
STEP = """echo "{'loss': 1.0, 'epoch': 0.1}\""""  # Unnumbered, so a line that is read twice counts twice.
GATED = f"{STEP}; {MARK}; {AWAIT_GO}; {STEP}"


class Lab:
    def __init__(self, folder, project):
        self.folder, self.project = folder, project
        self.tools = project.marks.parent / "tools"
        self.tools.mkdir()
        self.work = project.marks.parent / "shared 100%j"
        self.program = BIN / "meshci"
        if (folder / "shared").exists():  # Only the lab's hosts have it mounted.
            self.work = folder / "shared" / project.marks.parent.name
            self.program = self.tools / "meshci"
            self.program.write_text(f'#!/bin/sh\nexec "{SCRIPT}" exec {folder} "{BIN}/meshci" "$@"\n')
            self.program.chmod(0o755)
        self.path = f"{self.tools}:{folder}/bin:{os.environ['PATH']}"
        self.earlier_jobs = set(self.job_states())
        self.configure()

    def configure(self, **cluster):
        quick = {"poll_interval": "00:00:01", "probe_backend": "cpu"}
        self.project.configure(**{"executor": "slurm", "work_dir": str(self.work), **quick, **cluster})

    def control(self, verb, *words):
        subprocess.run([SCRIPT, verb, self.folder, *words], check=True, timeout=PATIENCE_S)

    def slurm(self, command, *words):
        done = subprocess.run(
            [self.folder / "bin" / command, *map(str, words)],
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
            cwd=self.folder,
            check=True,
        )
        return done.stdout.strip()

    def job_states(self):
        rows = self.slurm("squeue", "--noheader", "--states=all", "--sort=i", "--format=%i %T").splitlines()
        return dict(row.split() for row in rows)

    def states(self):
        """Of this test's jobs, oldest first."""
        return [state for job, state in self.job_states().items() if job not in self.earlier_jobs]

    def clear(self):
        """Leaves every node idle for the next test."""
        self.slurm("scancel", f"--user={os.getuid()}")
        wait_for(lambda: set(self.slurm("sinfo", "--noheader", "--format=%T").split()) == {"idle"})

    def occupy(self, nodes, *options):
        """Someone else's job. Returns its id."""
        return self.slurm("sbatch", "--parsable", "--exclusive", f"--nodes={nodes}", *options, "--wrap=sleep 1000")

    def wrap(self, command, script):
        """Puts a script in front of a command, which it can call as `real`."""
        (self.tools / command).write_text(f'#!/bin/sh\nreal() {{ {self.folder}/bin/{command} "$@"; }}\n{script}\n')
        (self.tools / command).chmod(0o755)

    def start(self, *words, env=None):
        return self.project.start(*words, env={"PATH": self.path, **(env or {})}, program=self.program)

    def call(self, *words, **options):
        return self.project.finish(self.start(*words, **options))

    def run(self, *words, **options):
        return self.finish(self.start("run", *words, **options))

    def finish(self, process):
        done = self.project.finish(process)
        assert done.returncode in (0, 1), done.stderr
        return self.jobs()

    def jobs(self):
        return by_name({"jobs": [], **self.project.json("show", "last")})

    def await_attempt(self, job, condition):
        """The job's last attempt, once the condition holds of it."""
        return wait_for(lambda: next(filter(condition, self.jobs().get(job, {}).get("attempts", [])[-1:]), None))

    def go(self):
        (self.project.marks.parent / "go").touch()

    def starts(self, job):
        """The attempt's number for each start of the job's rank 0."""
        return sorted(int(path.name.split(".")[1]) for path in self.project.marks.glob(f"{job}.*.0.*"))


def causes(job):
    return [(one["status"], (one["diagnosis"] or {}).get("category")) for one in job["attempts"]]


@contextlib.contextmanager
def running_cluster(*settings, **options):
    """Settings are lines of slurm.conf. Options are those of slurm-lab, as `network=True` for SLURM_LAB_NETWORK=1."""
    if not shutil.which("slurmctld", path=os.environ["PATH"] + ":/usr/sbin"):
        pytest.skip("needs Slurm: apt-get install slurmctld slurmd slurm-client munge")
    # Not under tmp_path, which is too long for the names of Unix sockets.
    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as folder:
        # A busy test machine must not pass for a lost node.
        lines = "\n".join(["SlurmdTimeout=300", *settings])
        variables = {**os.environ, "SLURM_LAB_CONF": lines}
        variables |= {f"SLURM_LAB_{name.upper()}": "1" if on is True else str(on) for name, on in options.items()}
        up = subprocess.run(
            [SCRIPT, "up", folder], env=variables, capture_output=True, text=True, timeout=PATIENCE_S, check=False
        )
        if up.returncode != 0:
            pytest.skip(f"Slurm cannot start here{f' with {options}' if options else ''}: {up.stderr.strip()}")
        try:
            yield Path(folder)
        finally:
            subprocess.run([SCRIPT, "down", folder], check=True, timeout=PATIENCE_S)


@contextlib.contextmanager
def running_lab(project, *settings, **options):
    with running_cluster(*settings, **options) as folder:
        yield Lab(folder, project)
