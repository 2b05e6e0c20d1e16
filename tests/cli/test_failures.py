"""Jobs that go wrong: what is blamed, and that nothing is left running."""

import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BIN, blame, by_name, wait_for

STUBBORN = "trap '' TERM; setsid sleep 1000 & sleep 1000"


def test_strays_are_ended_even_after_setsid(project):
    project.recipe("a", "(setsid sh -c \"trap '' TERM; sleep 1000\" &); nohup sleep 1000 >/dev/null 2>&1 &")
    assert project.run()["a"]["status"] == "passed"
    assert project.processes() == []


def test_the_time_limit_holds_against_any_answer_to_sigterm(project):
    project.recipe("deaf", STUBBORN, time="00:00:01", nodes=2)
    project.recipe("polite", "trap 'exit 0' TERM; sleep 1000 & wait", time="00:00:01")
    assert [blame(job) for job in project.run().values()] == [("time_limit", None)] * 2
    assert project.processes() == []


def test_a_failed_rank_is_blamed_and_its_waiting_peers_are_stopped(project):
    project.write("job.py", "import os, time\nif os.environ['RANK'] == '3':\n    {}['key']\ntime.sleep(1000)\n")
    project.recipe("a", f"{sys.executable} job.py", nodes=2)
    job = project.run()["a"]
    assert blame(job) == ("code_error", 3)
    assert job["diagnosis"]["summary"] == "KeyError: 'key' (job.py:3 in <module>)"
    lines = {line["line"]: line["text"] for line in project.json("logs", 1, "a")["lines"]}
    assert all(item["text"] in lines[item["line"]] for item in job["diagnosis"]["evidence"])
    assert project.processes() == []


def test_wrong_numbers_fail_a_job_that_exits_0(project):
    project.recipe("nan", """echo '{"step": 1, "loss": 2}'; echo '{"step": 2, "loss": NaN}'""")
    project.recipe("mute", "true", env_vars={"REQUIRE_FINITE_METRICS": "true"})
    project.recipe("scaled", "echo 'step 1 | loss 2.0 | grad_norm inf'")
    jobs = project.run()
    assert blame(jobs["nan"]) == ("numerics", None)
    assert jobs["nan"]["metrics"] == {"steps": 2, "last_loss": "NaN", "peak_mem_gib": None}
    assert [(one["kind"], one["step"]) for one in jobs["nan"]["findings"]] == [("non_finite", 2)]
    assert (jobs["mute"]["status"], jobs["mute"]["findings"][0]["kind"]) == ("failed", "incomplete")
    assert jobs["scaled"]["status"] == "passed"


def test_a_missing_program_or_script_is_named(project):
    project.recipe("program", "no-such-program --flag")
    project.recipe("script", f"{sys.executable} no_such_script.py")
    for job in project.run().values():
        assert job["diagnosis"]["category"] == "environment"
        assert job["name"] in job["diagnosis"]["summary"]


@pytest.fixture
def small_cgroup():
    """The cgroup.procs of a new cgroup, below this process's own, that holds 64 MB."""
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    mount, limit = ("memory", "memory.limit_in_bytes") if "memory" in own else ("", "memory.max")
    folder = Path("/sys/fs/cgroup", mount, own.get(mount, "/").lstrip("/"), f"meshci-test-{os.getpid()}")
    try:
        try:
            folder.mkdir()
            (folder / limit).write_text(str(64 << 20))
        except OSError as error:
            pytest.skip(f"needs a memory cgroup of its own: {error}")
        if len(Path("/proc/swaps").read_text().splitlines()) > 1:
            pytest.skip("with swap, the kernel would not kill the job")
        yield folder / "cgroup.procs"
    finally:
        if folder.exists():
            folder.rmdir()


def test_a_real_oom_kill_is_told_from_any_other_sigkill(project, small_cgroup):
    hog = f"echo $$ > {small_cgroup}; exec {sys.executable} -c 'b\"x\" * (1 << 29)'"
    project.recipe("a", f"[ $RANK = 0 ] || {{ {hog}; }}")
    assert blame(project.run()["a"]) == ("host_oom", 1)
    project.recipe("a", "[ $RANK = 0 ] || kill -9 $$")
    assert blame(project.run()["a"]) == ("unknown", 1)


def test_the_daemon_reads_a_real_oom_kill_from_the_kernel(project, small_cgroup):
    project.state.joinpath("work").mkdir(parents=True)
    daemon = subprocess.Popen([BIN / "ci-agent", "daemon", "--work-dir", project.state / "work"])
    try:
        if warnings := wait_for(lambda: project.json("nodes")["nodes"])[0]["warnings"]:
            pytest.skip(warnings[0])
        hog = subprocess.Popen(["sh", "-c", f"echo $$ > {small_cgroup}; exec {sys.executable} -c 'b\"x\" * (1 << 29)'"])
        assert hog.wait() == -signal.SIGKILL
        wait_for(lambda: f"Killed process {hog.pid} " in project.call("nodes", "--json").stdout)
    finally:
        daemon.terminate()
        daemon.wait()


def test_a_killed_agent_loses_its_attempt_and_leaves_no_rank(project):
    project.recipe("a", 'echo $PPID > "$MARKS/$RANK"; setsid sleep 1000 & sleep 1000', nodes=2)
    run = project.start("run", "--retries", 0)
    project.await_marks(4)
    os.kill(int(wait_for((project.marks / "3").read_text)), signal.SIGKILL)
    assert project.finish(run).returncode == 1
    job = by_name(project.json("show", 1))["a"]
    assert (job["attempts"][0]["status"], job["diagnosis"]["category"]) == ("lost", "node_failure")
    assert project.processes() == []


def test_any_bytes_reach_the_log_and_none_reaches_the_report_as_a_command(project):
    project.write(
        "job.py",
        r"""import sys
sys.stdout.buffer.write(b"x" * 3_000_000 + b"\n" + b"line\n" * 200_000 + b"\0\xff\nValueError: \x1b[2J\xc3")
sys.exit(1)""",
    )
    project.recipe("a", f"{sys.executable} job.py", nproc_per_node=1)
    report = project.call("run").stdout
    assert "code error: ValueError" in report
    assert "\x1b" not in report
    log = project.call("logs", 1, "a").stdout
    assert (log.count("x"), log.count("[rank 0] line\n"), log.count("\0")) == (3_000_001, 200_000, 1)


def test_the_report_leads_with_the_failure_and_its_commands_work(project):
    project.recipe("a_fine", "true")
    project.recipe("b [it's] bad", "[ $RANK = 0 ] || { echo 'ValueError: boom'; exit 1; }", recipe_owner="data-team")
    done = project.call("run")
    assert done.returncode == 1
    assert done.stdout.index("ValueError: boom") < done.stdout.index("a_fine")
    fields = dict(line.split(None, 1) for line in done.stdout.split("\n\n")[1].splitlines()[1:])
    assert (fields["rank"], fields["owner"]) == ("1 of 2, on node02", "data-team")

    def paste(command):
        return subprocess.run(shlex.split(command), cwd=project.tree, capture_output=True, text=True, check=False)

    assert "[rank 1] ValueError: boom" in paste(fields["log"]).stdout
    assert paste(fields["rerun"]).returncode == 1
    assert list(by_name(project.json("show", 2))) == ["b [it's] bad"]


def test_a_crash_under_torchrun_is_named_although_its_sibling_is_slow_to_stop(project, torch_path):
    project.write(
        "job.py",
        """import os, signal, sys, time
rank, marks = int(os.environ["RANK"]), os.environ["MARKS"]
signal.signal(signal.SIGTERM, lambda *_: (open(f"{marks}/closing", "w"), time.sleep(6), sys.exit(1)))
open(f"{marks}/{rank}", "w").close()
while len(os.listdir(marks)) < 4:
    time.sleep(0.05)
if rank == 3:
    os.kill(os.getpid(), signal.SIGSEGV)
if rank < 2:
    while not os.path.exists(f"{marks}/closing"):
        time.sleep(0.05)
    sys.exit("RuntimeError: Connection closed by peer")
time.sleep(1000)
""",
    )
    project.recipe("a", "job.py", nodes=2, launcher="torchrun")
    assert blame(project.run(env={"PATH": torch_path})["a"]) == ("crash", 3)
