"""What goes wrong around a healthy job leaves it alone: the clock, another's log, a copy of the state directory."""

import json
import shutil
import signal
import subprocess
import time

import pytest
from harness import by_name, wait_for

GATED = """echo 'step 1 | loss 2.0'; touch "$MARKS/$MESHCI_JOB"; until [ -e "$MARKS/../go" ]; do sleep 0.1; done"""

# Only root can set the real clock, and that would be every test's.
SHIFTED_CLOCK = """#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
int clock_gettime(clockid_t clock, struct timespec* time) {
  char shift[32] = "";
  int status = syscall(SYS_clock_gettime, clock, time);
  if (clock == CLOCK_REALTIME && readlink(SHIFT, shift, sizeof shift - 1) > 0) time->tv_sec += atol(shift);
  return status;
}
"""


class Clock:
    """The wall clock of the programs that are given `library`. ci-agent is static, and keeps the true time."""

    def __init__(self, folder):
        self.shift, self.library = folder / "shift", folder / "clock.so"
        words = ["cc", "-shared", "-fPIC", f'-DSHIFT="{self.shift}"', "-o", self.library, "-xc", "-"]
        subprocess.run(words, input=SHIFTED_CLOCK, text=True, check=True)

    def set(self, seconds):
        draft = self.shift.with_suffix(".new")
        draft.symlink_to(str(seconds))
        draft.replace(self.shift)


def go(project):
    (project.marks.parent / "go").touch()


def seconds_held(pipeline):
    return pipeline["gpu_hours_used"] * 3600


@pytest.mark.release_only  # The sanitizers must be loaded first.
@pytest.mark.parametrize("step", [86400, -86400])
@pytest.mark.parametrize("with_restart", [False, True])
def test_a_step_of_the_clock_ends_no_job_and_adds_no_time(project, tmp_path, step, with_restart):
    clock = Clock(tmp_path)
    variables = {"LD_PRELOAD": str(clock.library)}
    then_waits = 'echo "step 2 | loss 2.0"; until [ -e "$MARKS/end" ]; do sleep 0.1; done'
    project.recipe("a", f"{GATED}; {then_waits}", nproc_per_node=1)
    began = time.monotonic()
    run = project.start("run", "--json", env=variables)
    wait_for(lambda: any(job["metrics"]["steps"] for job in project.json("show", 1).get("jobs", [])))
    seen_running = time.monotonic()
    if with_restart:
        run.kill()
        run.wait()
    clock.set(step)
    if with_restart:
        run = project.start("resume", 1, "--json", env=variables)
    go(project)
    # Once it has read the second step, the driver has seen the running job by the new clock.
    wait_for(lambda: by_name(project.json("show", 1))["a"]["metrics"]["steps"] == 2)
    least = time.monotonic() - seen_running
    (project.marks / "end").touch()
    pipeline = json.loads(project.finish(run).stdout)
    assert [attempt["status"] for attempt in by_name(pipeline)["a"]["attempts"]] == ["passed"]
    assert least <= seconds_held(pipeline) <= time.monotonic() - began


@pytest.mark.release_only
@pytest.mark.parametrize("skew", [86400, -86400])
def test_skew_between_the_login_node_and_the_others_is_no_gpu_time(lab, project, tmp_path, skew):
    clock = Clock(tmp_path)
    clock.set(skew)
    project.recipe("a", "sleep 2", nodes=2, nproc_per_node=1)
    other = lab.occupy(4)
    run = lab.start("run", env={"LD_PRELOAD": str(clock.library)})
    lab.await_attempt("a", lambda attempt: attempt["status"] == "queued")
    time.sleep(5)
    began = time.monotonic()
    lab.slurm("scancel", other)
    assert [attempt["status"] for attempt in lab.finish(run)["a"]["attempts"]] == ["passed"]
    assert 2 <= seconds_held(project.json("show", 1)) / 2 <= time.monotonic() - began + 1


def test_an_unwritable_log_fails_its_own_attempt_and_no_other(project):
    project.recipe("a", f"{GATED}; echo more; sleep 1000", launcher="node")
    run = project.start("run", "--retries", 0)
    log = wait_for(lambda: next(project.state.glob("logs/*/*.zst"), None))
    wait_for(lambda: by_name(project.json("show", 1))["a"]["metrics"]["steps"])
    log.unlink()
    log.mkdir()
    project.recipe("a", f"{GATED}; sleep 1; echo more", launcher="node")
    other = project.start("run")
    wait_for(lambda: len(list(project.state.glob("logs/*/*.zst"))) == 2)
    go(project)
    assert [project.finish(process).returncode for process in (run, other)] == [1, 0]
    diagnosis = by_name(project.json("show", 1))["a"]["diagnosis"]
    assert (diagnosis["category"], str(log) in diagnosis["summary"]) == ("storage", True)
    assert project.processes() == []


def copy_of(project):
    copy = project.state.with_name("copy")
    shutil.copytree(project.state, copy, symlinks=True)
    return copy


def call_in(state, project, *words, call=None):
    original, project.state = project.state, state
    try:
        return (call or project.call)(*words)
    finally:
        project.state = original


@pytest.mark.parametrize("executor", ["local", "slurm"])
@pytest.mark.parametrize("command", ["cancel", "resume"])
def test_a_copy_of_the_state_directory_leaves_the_originals_jobs_alone(request, project, tmp_path, executor, command):
    project.configure(work_dir=str(tmp_path / "work"))
    site = project if executor == "local" else request.getfixturevalue("lab")
    project.recipe("a", f'echo saved > "$MESHCI_OUTPUT_DIR/saved"; {GATED}; cat "$MESHCI_OUTPUT_DIR/saved"')
    run = site.start("run", "--json")
    project.await_marks(1)
    project.suspend(run)  # So that the copy is of one moment.
    copy = copy_of(project)
    run.send_signal(signal.SIGCONT)

    done = call_in(copy, project, command, 1, "--json", call=site.call)
    assert json.loads(done.stdout)["status"] == "cancelled"
    assert f"a copy of {project.state}" in done.stderr
    assert call_in(copy, project, "prune", "--files-days", 0).returncode == 0
    if (executor, command) == ("slurm", "resume"):  # The copy's own polls cancel what its ended attempts left queued.
        project.recipe("b", "true")
        assert call_in(copy, project, "run", "--job", "b", call=site.call).returncode == 0
    go(project)
    (job,) = json.loads(project.finish(run).stdout)["jobs"]
    assert [attempt["status"] for attempt in job["attempts"]] == ["passed"]


def test_a_state_directory_that_was_moved_carries_on(project, tmp_path):
    project.configure(work_dir=str(tmp_path / "work"))
    project.recipe("a", GATED)
    run = project.start("run")
    project.await_marks(1)
    run.kill()
    run.wait()
    project.state = project.state.rename(tmp_path / "moved")
    go(project)
    assert project.json("resume", 1)["status"] == "passed"
