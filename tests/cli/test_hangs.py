"""Jobs that stop making progress: that they are ended, who is named, and what is not a hang."""

import json
import os
import pickle
import re
import signal
import sys

import pytest
from fake_node import FakeNode
from harness import ROOT, blame, by_name, wait_for

STEP = "echo 'step 1 | loss 2.0'"
QUICKLY = {"stall_timeout": "00:00:02"}

# The ranks meet once through sockets, and only then does rank 0 print a step. At the second meeting one is missing.
MEETING = """import os, signal, socket, sys, threading, time
rank, world, fault = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]), sys.argv[1]
address = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
if rank == 0:
    server = socket.create_server(address)
    peers = [server.accept()[0] for _ in range(world - 1)]
    print("step 1 | loss 2.0")
else:
    while (peer := socket.socket()).connect_ex(address):
        time.sleep(0.05)
if rank == 2:
    exec(fault)
server.accept() if rank == 0 else peer.recv(1)
"""


def notes(project, job):
    return [line["text"] for line in project.json("logs", "last", job)["lines"] if line["note"]]


def test_the_rank_that_the_others_wait_for_is_named_by_its_state(project):
    faults = {
        "asleep": ("time.sleep(1000)", 2, "rank 2 is asleep"),
        "suspended": ("os.kill(os.getpid(), signal.SIGSTOP)", 2, "rank 2 is suspended"),
        "deadlocked": ("threading.Event().wait()", 2, "rank 2 waits on a lock"),
        "gone": ("os._exit(0)", 2, "rank 2 has exited while others still wait"),
        "all_alike": ("pass", None, "which rank the others wait for cannot be told"),
    }
    project.configure(nodes=10)
    project.write("job.py", MEETING)
    for name, (fault, _, _) in faults.items():  # With the record, the stacks would tell first.
        project.recipe(name, f"{sys.executable} job.py '{fault}'", nodes=2, record=False, **QUICKLY)
    jobs = project.run()
    for name, (_, rank, says) in faults.items():
        assert blame(jobs[name]) == ("watchdog_timeout", rank), name
        assert says in jobs[name]["diagnosis"]["summary"]
    lines = {line["line"]: line["text"] for line in project.json("logs", 1, "asleep")["lines"]}
    evidence = jobs["asleep"]["diagnosis"]["evidence"]
    assert all(lines[item["line"]] == item["text"] for item in evidence)
    assert any(re.match(r"rank 0 waits on a socket.* ago: step 1 \| loss 2.0", item["text"]) for item in evidence)
    assert project.processes() == []


def test_work_that_prints_no_line_is_no_hang(project):
    # The others go on until the control has been stopped, although it began after them and has a longer limit.
    def until_the_end(action):
        return f'touch "$MARKS/$MESHCI_JOB"; until [ -e "$MARKS/end" ]; do {action}; sleep 0.3; done'

    save = 'head -c 300000 /dev/zero >> "$MESHCI_OUTPUT_DIR/model"'
    await_others = 'until [ $(ls "$MARKS" | wc -l) = 3 ]; do sleep 0.1; done'
    on_stop = """trap 'touch "$MARKS/end"' TERM"""
    project.configure(gpus_per_node=1)
    project.recipe("checkpoint", f"{STEP}; {until_the_end(save)}", stall_timeout="00:00:04")
    project.recipe("dots", f"{STEP}; {until_the_end('printf .')}", stall_timeout="00:00:04")
    project.recipe("start_up", f"{until_the_end('true')}; {STEP}", stall_timeout="00:00:04")
    project.recipe("control", f"{await_others}; {on_stop}; {STEP}; {until_the_end('true')}", stall_timeout="00:00:05")
    statuses = {name: job["status"] for name, job in project.run().items()}
    assert statuses == {"checkpoint": "passed", "dots": "passed", "start_up": "passed", "control": "failed"}


def computes_for(seconds):
    return f"{sys.executable} -c 'import time\nend = time.time() + {seconds}\nwhile time.time() < end: pass'"


def test_silent_ranks_go_on_while_they_compute(project):
    in_a_child = f"python3 -c 'import subprocess, sys; subprocess.run(sys.argv[1:])' {computes_for(6)}"
    # The first outlasts even ten times its limit.
    project.recipe("all", f"{STEP}; {computes_for(14)}", stall_timeout="00:00:01")
    project.recipe("children", in_a_child, startup_timeout="00:00:01", nproc_per_node=1)
    project.recipe("spin", f"{STEP}; [ $RANK = 0 ] || sleep 1000; {computes_for(1000)}", **QUICKLY)
    project.recipe("then_hangs", f"{STEP}; {computes_for(5)}; sleep 1000", nproc_per_node=1, **QUICKLY)
    jobs = project.run(env={"PATH": "/usr/bin:/bin"})
    assert [jobs[name]["status"] for name in ("all", "children")] == ["passed"] * 2
    assert [blame(jobs[name]) for name in ("spin", "then_hangs")] == [("watchdog_timeout", 1), ("watchdog_timeout", 0)]


def examinations(project):
    lines = project.json("logs", "last", "a").get("lines", [])
    return sum("was examined" in line["text"] for line in lines)


@pytest.mark.parametrize(("traffic", "status"), [("0", "failed"), ("35", "passed")])
def test_a_busy_gpu_shows_work_only_with_traffic_in_its_memory(project, tmp_path, traffic, status):
    node = FakeNode(tmp_path / "node")
    node.set_gpus(*[{"utilization.gpu": "100", "utilization.memory": traffic}] * 2)
    project.recipe("a", f'{STEP}; until [ -e "$MARKS/end" ]; do :; done', **QUICKLY)
    run = project.start("run", "--json", env={"PATH": node.path, "CUDA_VISIBLE_DEVICES": None})
    if status == "passed":
        wait_for(lambda: examinations(project) >= 2)  # So the first one let it go on.
        (project.marks / "end").touch()
    assert json.loads(project.finish(run).stdout)["status"] == status


def test_neither_start_up_nor_chatter_hides_a_hang_for_ever(project):
    project.configure(gpus_per_node=1)
    project.recipe("start_up", "echo loading; sleep 1000", startup_timeout="00:00:01")
    project.recipe("chatter", f"{STEP}; while :; do echo waiting; sleep 0.1; done", stall_timeout="00:00:01")
    jobs = project.run()
    assert [blame(job) for job in jobs.values()] == [("watchdog_timeout", 0)] * 2
    assert "of start-up" in jobs["start_up"]["diagnosis"]["summary"]
    assert [job["problems"] for job in jobs.values()] == [[], []]


def test_a_job_is_not_stopped_while_its_agent_cannot_speak_for_it(project):
    project.configure(gpus_per_node=1)
    command = f'echo $PPID > "$MARKS/agent"; until [ -e "$MARKS/end" ]; do {STEP}; sleep 0.1; done'
    project.recipe("a", command, **QUICKLY)
    run = project.start("run", "--json")
    project.await_marks(1)
    wait_for(lambda: by_name(project.json("show", 1))["a"]["metrics"]["steps"])
    agent = int((project.marks / "agent").read_text())
    os.kill(agent, signal.SIGSTOP)
    try:
        wait_for(lambda: list(project.state.glob("work/*/attempts/*/inquiry")))
    finally:
        os.kill(agent, signal.SIGCONT)
    wait_for(lambda: examinations(project))
    (project.marks / "end").touch()
    assert json.loads(project.finish(run).stdout)["status"] == "passed"


def test_a_stalled_probe_is_named_long_before_its_own_watchdog(project):
    project.recipe("a", "meshci-probe train --steps 4 --inject stall --timeout 600", nodes=2, stall_timeout="00:00:05")
    job = project.run()["a"]
    assert blame(job) == ("watchdog_timeout", 3)
    assert "is asleep" in job["diagnosis"]["summary"]


DUMP = '{"entries": []}'


def kept_dumps(project):
    return {path.name: path.read_text() for path in project.state.glob("logs/*/*.dumps/*")}


def test_every_node_waits_for_a_dump_that_is_under_way(project):
    # Rank 1 takes longer than a rank has to read its pipe. It dumps only if rank 0, on the other node, still lives.
    project.write(
        "job.sh",
        f"""pipe=$TORCH_NCCL_DEBUG_INFO_PIPE_FILE$RANK.pipe; mkfifo "$pipe"; echo $$ > "$MARKS/$RANK"
        until [ -e "$MARKS/0" -a -e "$MARKS/1" ]; do sleep 0.1; done; {STEP}
        read -n 1 <> "$pipe"
        [ $RANK = 0 ] || sleep 10
        kill -0 $(cat "$MARKS/0") && printf '{DUMP}' > "$TORCH_FR_DUMP_TEMP_FILE$RANK"
        sleep 1000""",
    )
    project.recipe("a", "bash job.sh", nodes=2, nproc_per_node=1, stall_timeout="00:00:01")
    assert project.run()["a"]["diagnosis"]["category"] == "watchdog_timeout"
    assert kept_dumps(project) == {"rank_0": DUMP, "rank_1": DUMP}


def test_an_empty_or_cut_file_is_not_kept_as_a_dump(project):
    writes = [f"printf '{text}' > \"$TORCH_FR_DUMP_TEMP_FILE\"{rank}" for rank, text in enumerate([DUMP, DUMP[:5], ""])]
    project.recipe("a", "; ".join([*writes, "false"]), launcher="node")
    project.run()
    assert kept_dumps(project) == {"rank_0": DUMP, "rank_1.unreadable": DUMP[:5]}


def test_a_hang_under_torchrun_leaves_stacks_and_flight_recorder_dumps(project, torch_path):
    # Gloo does not listen on the pipe as NCCL does, so the job has the listener that the manual gives.
    listener = re.search(r"```python\n(.*?)```", (ROOT / "docs/agent.md").read_text(), re.DOTALL)[1]
    project.write(
        "job.py",
        f"""import torch, torch.distributed as dist
dist.init_process_group("gloo")
{listener}
def load_batch(step):
    if step == 3 and dist.get_rank() == 1:
        threading.Event().wait()  # To the kernel, this is how its peers wait too.
for step in range(5):
    load_batch(step)
    dist.all_reduce(torch.ones(1))
    print(f"step {{step}} | loss 1.0")
""",
    )
    project.configure(gpus_per_node=3)
    project.recipe("a", "job.py", launcher="torchrun", stall_timeout="00:00:04")
    job = project.run(env={"PATH": torch_path})["a"]
    assert job["diagnosis"]["category"] == "watchdog_timeout"
    assert any(re.match(r"rank 1 waits on a lock.*step 2 \| loss", note) for note in notes(project, "a"))

    dumps = sorted(project.state.glob("logs/*/*.dumps/*"))
    collectives = {path.name: len(pickle.loads(path.read_bytes())["entries"]) for path in dumps}
    assert collectives == {"rank_0": 4, "rank_1": 3, "rank_2": 4}
    assert job["diagnosis"]["ranks"] == [1]
    assert any(item["text"].startswith("rank_") for item in job["diagnosis"]["evidence"])
    assert project.json("retriage")["attempts"][0]["diagnosis"] == job["diagnosis"]

    assert job["diagnosis"]["rank"] == 1
    assert re.search(
        r"rank 0 waits .* in all_reduce \(torch/distributed/distributed_c10d", "\n".join(notes(project, "a"))
    )
    assert "    load_batch (job.py:" in "\n".join(notes(project, "a"))
