"""Hangs, the daemon's evidence and the health check, on real Slurm."""

import contextlib
import re
import shlex
import sqlite3

from fake_node import FakeNode
from harness import BIN, ROOT, blame, wait_for
from lab import running_lab


def test_a_hang_is_ended_and_its_nodes_messages_are_kept(lab, project, tmp_path):
    node = FakeNode(tmp_path / "node", "node04")
    lab.configure(constraint="gb200")
    lab.work.mkdir()
    node.start_daemon(lab.work)
    try:
        # Rank 3 sleeps, and the others wait on a lock that it holds. None prints a step until the Xid is written.
        project.recipe(
            "a",
            """exec 9> "$MARKS/../lock"; [ $RANK = 3 ] && flock 9; touch "$MARKS/$RANK"
            until [ -e "$MARKS/../go" ]; do sleep 0.1; done
            echo 'step 1 | loss 2.0'; [ $RANK = 3 ] && exec sleep 1000; exec flock 9""",
            nodes=2,
            stall_timeout="00:00:03",
        )
        run = lab.start("run")
        project.await_marks(4)
        # The job's own fault, which no diagnosis takes for a broken GPU.
        own_fault = "NVRM: Xid (PCI:0000:3b:00): 13, pid=7, Graphics Exception"
        node.log(own_fault)
        wait_for(lambda: own_fault in lab.call("nodes", "--json").stdout)
        lab.go()
        job = lab.finish(run)["a"]
    finally:
        node.stop_daemons()
    assert blame(job) == ("watchdog_timeout", 3)
    with contextlib.closing(sqlite3.connect(project.state / "meshci.db")) as database:
        assert database.execute("SELECT node, text FROM kernel_messages").fetchall() == [(1, own_fault)]


def test_slurm_runs_the_health_check_which_drains_only_the_node_at_fault(project, tmp_path):
    node = FakeNode(tmp_path / "node")
    node.set_program("health", "exit 0")
    node.set_program("logger", "exit 0")
    with running_lab(project, f"HealthCheckProgram={node.folder}/health", "HealthCheckInterval=2") as lab:
        options = f"--drain --kmsg {node.folder}/kmsg --gpus $([ $SLURMD_NODENAME = node02 ] && echo 8 || echo 2)"
        script = (ROOT / "deploy/slurm-health-check").read_text().replace("\nset --\n", f"\nset -- {options}\n")
        path = shlex.quote(f"{node.folder}:{BIN}:{lab.path}")
        node.replace("health", re.sub(r"(?m)^export PATH=.*", lambda _: f"export PATH={path}", script))
        drained = wait_for(lambda: lab.slurm("sinfo", "--noheader", "--list-reasons", "--format=%N %E"))
    assert drained == "node02 meshci: 2 of 8 GPUs are there"
