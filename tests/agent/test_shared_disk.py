"""What an agent on a cluster asks of the shared file system."""

import json
import os
import re
import shutil
import subprocess

import pytest
from harness import BIN, PATIENCE_S, wait_for


@pytest.fixture
def traced(tmp_path):
    """Starts the one agent of an attempt under strace, which logs its calls on the spool."""
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    started = []

    def start(command, *options, is_remote=True):
        launch = {"command": command, "time_limit_s": PATIENCE_S, "checkout": str(tmp_path)}
        launch |= {"variables": {"PATH": os.environ["PATH"]}, "cluster_programs": str(BIN) if is_remote else ""}
        (tmp_path / "launch.json").write_text(json.dumps(launch))
        strace = ["strace", "-f", "-s0", "-o", tmp_path / "calls", "-P", tmp_path / "node-0.spool", *options]
        agent = [BIN / "ci-agent", "exec", tmp_path, "--node=0", "--master-addr=127.0.0.1"]
        # LeakSanitizer cannot run under strace.
        started.append(subprocess.Popen([*strace, *agent], env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}))
        return started[-1]

    yield start
    (tmp_path / "go").touch()
    for process in started:
        process.wait(PATIENCE_S)


def calls(folder):
    text = (folder / "calls").read_text() if (folder / "calls").exists() else ""
    return re.findall(r"\b(pwrite64|fdatasync)\((?:.*, (\d+), (\d+))?", text)


def is_synced(folder, text):
    spool = folder / "node-0.spool"
    return spool.exists() and text in spool.read_bytes() and [name for name, *_ in calls(folder)[-1:]] == ["fdatasync"]


def test_a_last_line_is_synced_while_the_job_is_quiet_but_not_each_line(traced, tmp_path):
    lines = 'for n in $(seq 50); do echo line $n; until grep -q "line $n" node-0.spool; do :; done; done'
    agent = traced(f"{lines}; until [ -e go ]; do sleep 0.1; done", "-ttt")
    wait_for(lambda: is_synced(tmp_path, b"line 50"))
    times = [float(one) for one in re.findall(r"(\d+\.\d+) fdatasync", (tmp_path / "calls").read_text())]
    assert len(times) <= times[-1] - times[0] + 1.01
    (tmp_path / "go").touch()
    assert agent.wait(PATIENCE_S) == 0
    assert is_synced(tmp_path, b"node_finished")


def test_what_a_failed_sync_may_have_discarded_is_written_again(traced, tmp_path):
    assert traced("echo line", "--inject=fdatasync:error=ENOSPC:when=1").wait(PATIENCE_S) == 0
    made = calls(tmp_path)
    failed = [name for name, *_ in made].index("fdatasync")
    assert made[failed + 1] == made[failed - 1]
    assert is_synced(tmp_path, b"node_finished")


def test_a_local_spool_is_not_synced(traced, tmp_path):
    assert traced("echo line", is_remote=False).wait(PATIENCE_S) == 0
    assert {name for name, *_ in calls(tmp_path)} == {"pwrite64"}
