"""Drives the built programs as a user does."""

import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(os.environ.get("MESHCI_BIN", ROOT / "build/bin")).resolve()
PATIENCE_S = 120
# Python that returns once the agent has read all that the job has printed, so that the next write is read apart.
AWAIT_READ = "import fcntl, termios, time\nwhile any(fcntl.ioctl(1, termios.FIONREAD, bytes(4))): time.sleep(0.01)\n"


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def by_name(document):
    return {job["name"]: job for job in document["jobs"]}


def blame(job):
    return job["diagnosis"]["category"], job["diagnosis"]["rank"]


def problems(job):
    return [(problem["severity"], problem["code"]) for problem in job["problems"]]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refusal(done):
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.count("error:") == 1
    return done.stderr


@contextlib.contextmanager
def read_only_project(fill):
    """Gives a project whose state directory `fill` has made, and the options with which a call cannot write there."""
    # Root may write anywhere, so as root this acts as nobody, from a folder that nobody can reach.
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)
        project = Project(Path(scratch))
        fill(project)
        for path in [*project.state.rglob("*"), project.state]:
            path.chmod(0o555)
        yield project, {"program": shutil.copy(BIN / "meshci", scratch), "user": 65534} if os.geteuid() == 0 else {}


class Project:
    """A native project on 4 nodes of 2 ranks. Its jobs find a folder to leave files in at $MARKS."""

    def __init__(self, root):
        self.tree, self.state, self.marks = root / "the trée", root / "it's state", root / "marks"
        (self.tree / "recipes").mkdir(parents=True)
        self.marks.mkdir()
        self.started = []
        self.patience_s = PATIENCE_S
        self.configure()

    def configure(self, **cluster):
        cluster = {"executor": "local", "nodes": 4, "gpus_per_node": 2, "pass_env": ["*SAN_OPTIONS"], **cluster}
        settings = {"name": "p", "scopes": {"nightly": {"recipes": ["recipes/*.yaml"]}}, "clusters": {"c": cluster}}
        self.write("meshci.yaml", json.dumps(settings, indent=1))

    def set_scope(self, **keys):
        settings = json.loads((self.tree / "meshci.yaml").read_text())
        settings["scopes"]["nightly"].update(keys)
        self.write("meshci.yaml", json.dumps(settings, indent=1))

    def write(self, name, text):
        (self.tree / name).parent.mkdir(parents=True, exist_ok=True)
        (self.tree / name).write_text(text)

    def stand_in(self, name, script):
        """Puts a shell script beside a copy of meshci, and so first on jobs' PATH. Returns that copy."""
        folder = self.marks.parent / "programs"
        folder.mkdir(exist_ok=True)
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
        shutil.copy(BIN / "ci-agent", folder)
        return shutil.copy(BIN / "meshci", folder)

    def recipe(self, name, command, **ci):
        variables = {"MARKS": str(self.marks), **ci.pop("env_vars", {})}
        self.write(
            f"recipes/{name}.yaml", json.dumps({"ci": {"command": command, "env_vars": variables, **ci}}, indent=1)
        )

    def start(self, *words, env=None, **options):
        # No test may depend on the GPUs of the machine that it runs on.
        variables = {**os.environ, "CUDA_VISIBLE_DEVICES": "", **(env or {})}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": self.tree, **options}
        command = [options.pop("program", BIN / "meshci"), *map(str, words), "--state", self.state]
        variables = {name: value for name, value in variables.items() if value is not None}
        self.started.append(subprocess.Popen(command, env=variables, text=True, errors="replace", **options))
        return self.started[-1]

    def call(self, *words, **options):
        return self.finish(self.start(*words, **options))

    def finish(self, process):
        out, err = process.communicate(timeout=self.patience_s)
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def json(self, *words, **options):
        return json.loads(self.call(*words, "--json", **options).stdout)

    def plan(self, *words, **options):
        return by_name(self.json("plan", *words, **options))

    def git(self, *words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        done = subprocess.run(["git", *identity, *words], cwd=self.tree, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def commit(self, message="Change"):
        for words in (["init", "--initial-branch=main"], ["add", "--all"], ["commit", "--allow-empty", "-m", message]):
            self.git(*words)
        return self.git("rev-parse", "HEAD")

    def run(self, *words, **options):
        return by_name(self.json("run", *words, **options))

    def log(self, job, *words):
        return [line["text"] for line in self.json("logs", "last", job, *words)["lines"] if not line["note"]]

    def await_marks(self, count):
        wait_for(lambda: len(list(self.marks.iterdir())) >= count)

    def suspend(self, process):
        """Stops a meshci at a moment when it is not writing to the database, so that others still can."""
        with contextlib.closing(sqlite3.connect(self.state / "meshci.db", timeout=PATIENCE_S)) as database:
            database.execute("BEGIN IMMEDIATE")
            process.send_signal(signal.SIGSTOP)
            os.waitpid(process.pid, os.WUNTRACED)

    def processes(self):
        """Those of this project's jobs."""
        found = []
        for environ in Path("/proc").glob("[0-9]*/environ"):
            try:
                if f"MARKS={self.marks}\0".encode() in environ.read_bytes():
                    found.append(int(environ.parent.name))
            except OSError:
                continue
        return found

    def close(self):
        for process in self.started:
            process.kill()
            process.communicate()
        if self.processes():
            for pipeline in self.json("list")["pipelines"]:
                self.call("cancel", pipeline["id"])
