"""A run seen from its own terminal, from a pipe, and from a second terminal."""

import json
import os
import pty
import re
import signal

import pytest
from harness import BIN, by_name, wait_for

WAIT = 'touch "$MARKS/$MESHCI_JOB.$RANK.$$"; until [ -e "$MARKS/../go" ]; do sleep 0.05; done'
COLOUR = re.compile(r"\x1b\[[\d;]*m")


def release(project):
    (project.marks.parent / "go").touch()


def on_a_terminal(project, **env):
    ours, theirs = pty.openpty()
    run = project.start("run", stdout=theirs, stderr=theirs, env={"TERM": "xterm", "NO_COLOR": None, **env})
    os.close(theirs)
    screen = b""
    with open(ours, "rb", buffering=0) as terminal:
        while b"Pipeline 1 " not in screen or run.poll() is None:
            try:
                screen += terminal.read(65536)
            except OSError:
                break
            if b"loss 2.5" in screen:
                release(project)
    return screen.decode()


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_shows_live_steps(project, env, coloured):
    project.recipe("a", f"echo 'step 1 | loss 2.5'; {WAIT}", time="00:01:00")
    screen = on_a_terminal(project, **env)
    assert re.search(r"running +a on node01, \S+ 1 step, loss 2.5", screen)
    assert "\x1b[J" in screen
    assert bool(COLOUR.search(screen)) == coloured


def test_a_pipe_gets_plain_lines(project):
    project.recipe("a", "true")
    done = project.call("run", "--json")
    assert re.fullmatch(r"Pipeline 1: p nightly, 1 job\nrunning   a on node01\npassed    a after \S+\n", done.stderr)
    assert json.loads(done.stdout) == project.json("show", 1)


def test_a_second_terminal_can_list_show_and_follow(project):
    project.recipe("a", f"echo early $RANK; {WAIT}; echo late $RANK", nodes=4)
    project.recipe("b", "echo queued first", nodes=4)
    run = project.start("run")
    project.await_marks(8)
    assert project.json("list")["pipelines"][0]["job_counts"]["running"] == 1
    assert [job["status"] for job in project.json("show", 1)["jobs"]] == ["running", "queued"]
    follow_a, follow_b = project.start("logs", 1, "a", "-f", "--rank", 5), project.start("logs", 1, "b", "--follow")
    assert follow_a.stdout.readline() == "[rank 5] early 5\n"
    release(project)
    assert follow_a.stdout.read() == "[rank 5] late 5\n"
    assert project.finish(follow_b).stdout.count("queued first") == 8
    assert project.finish(run).returncode == 0


@pytest.mark.parametrize("how", ["command", "ctrl-c", "sigterm", "command without a driver"])
def test_a_cancel_ends_running_and_queued_jobs(project, how):
    project.recipe("a", f"setsid sleep 1000 & {WAIT}", nodes=4)
    project.recipe("b", WAIT, nodes=4)
    run = project.start("run")
    project.await_marks(8)
    if how != "command":
        run.send_signal({"ctrl-c": signal.SIGINT, "sigterm": signal.SIGTERM}.get(how, signal.SIGKILL))
        assert project.finish(run).returncode in (1, -signal.SIGKILL)
    if how.startswith("command"):
        assert project.call("cancel", 1).returncode == 0
    pipeline = project.json("show", 1)
    assert [pipeline["status"], *(job["status"] for job in pipeline["jobs"])] == ["cancelled"] * 3
    assert [job["diagnosis"] for job in pipeline["jobs"]] == [None, None]
    assert project.processes() == []
    assert len(list(project.marks.iterdir())) == 8


def test_a_killed_driver_loses_nothing_and_starts_nothing_twice(project):
    for name in "ab":
        project.recipe(name, f"echo 'step 1 | loss 3'; {WAIT}; echo 'step 2 | loss 2'", nodes=4)
    run = project.start("run")
    project.await_marks(8)
    run.kill()
    run.wait()
    assert "resume 1" in project.call("show", 1).stderr
    release(project)
    wait_for(lambda: not project.processes())
    jobs = by_name(project.json("resume", 1))
    assert [(job["status"], job["metrics"]["steps"]) for job in jobs.values()] == [("passed", 2)] * 2
    assert len(project.log("a")) == len(list(project.marks.iterdir())) == 16


def test_a_new_run_does_not_start_the_rest_of_a_killed_one(project):
    for name in "ab":
        project.recipe(name, WAIT, nodes=4)
    run = project.start("run")
    project.await_marks(8)
    run.kill()
    run.wait()
    release(project)
    assert "pipeline 1 is unfinished" in project.call("run", "--job", "a").stderr
    old = project.json("show", 1)
    assert (old["abandoned"], [job["status"] for job in old["jobs"]]) == (True, ["passed", "queued"])


def test_a_cancel_stops_jobs_while_their_driver_is_suspended(project):
    project.recipe("a", WAIT, nproc_per_node=1)
    run = project.start("run")
    project.await_marks(1)
    project.suspend(run)
    cancel = project.start("cancel", 1)
    wait_for(lambda: not project.processes())
    run.send_signal(signal.SIGCONT)
    assert project.finish(cancel).returncode == 0


def test_a_second_agent_for_a_node_starts_nothing(project):
    project.recipe("a", WAIT)
    run = project.start("run")
    project.await_marks(2)
    (attempt,) = project.state.glob("work/*/attempts/*")
    agent = BIN / "ci-agent"
    assert os.spawnl(os.P_WAIT, agent, agent, "exec", attempt, "--node", "0", "--master-addr", "127.0.0.1") == 0
    release(project)
    assert project.finish(run).returncode == 0
    assert len(list(project.marks.iterdir())) == 2


def test_runs_that_start_together_share_the_nodes_and_keep_their_own_environments(project):
    project.configure(pass_env=["WHO"])
    project.recipe("a", 'mkdir "$MARKS/$RANK" && sleep 0.2 && rmdir "$MARKS/$RANK" && echo $WHO', nodes=3)
    runs = [project.start("run", "--json", env={"WHO": str(who)}) for who in range(4)]
    for who, run in enumerate(runs):
        pipeline = json.loads(project.finish(run).stdout)
        assert pipeline["status"] == "passed"
        assert {line["text"] for line in project.json("logs", pipeline["id"], "a")["lines"]} == {str(who)}


def test_a_reader_that_goes_away_does_not_end_the_run(project):
    project.recipe("a", "true")
    reader, writer = os.pipe()
    os.close(reader)
    assert project.start("run", stdout=writer, stderr=writer).wait() == 0
    os.close(writer)
