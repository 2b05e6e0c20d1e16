"""Each rank's Python stack comes from the package inside it, and to ask for it changes nothing in the job."""

import json
import os
import re

from harness import wait_for

# Each rank waits in its own way until the gate is opened. poll() fails if a signal interrupts it.
JOB = """import ctypes, os, pathlib, select, signal, struct, sys, threading, time
marks, rank = pathlib.Path(os.environ["MARKS"]), int(os.environ["RANK"])
open_gate = lambda: os.open(marks.parent / "gate", os.O_RDONLY | os.O_NONBLOCK)

def wait_in(library):
    waited_for = ctypes.create_string_buffer(struct.pack("ihh", open_gate(), select.POLLIN, 0))
    poll = library(None).poll
    (marks / str(rank)).touch()
    assert poll(waited_for, 1, -1) == 1

def without_the_gil():
    wait_in(ctypes.CDLL)

def with_the_gil():
    wait_in(ctypes.PyDLL)

def recurse(depth):
    return depth and recurse(depth - 1)

def busy():
    gate = open_gate()
    (marks / str(rank)).touch()
    while not select.select([gate], [], [], 0)[0]:
        thread = threading.Thread(target=recurse, args=[20])
        thread.start()
        thread.join()

def après_fork():
    if os.fork() == 0:
        os._exit(len(os.listdir("/proc/self/task")) - 1)
    assert os.wait()[1] == 0
    with_the_gil()

def with_its_own_handler():
    signal.signal(signal.SIGURG, lambda *_: os._exit(9))
    (watcher,) = set(os.listdir("/proc/self/task")) - {str(os.getpid())}
    blocked = lambda: pathlib.Path(f"/proc/self/task/{watcher}/status").read_text().split("SigBlk:")[1].split()[0]
    while not int(blocked(), 16) >> (signal.SIGURG - 1) & 1:
        time.sleep(0.05)
    with_the_gil()

def with_no_handler():
    signal.signal(signal.SIGURG, signal.SIG_DFL)
    with_the_gil()

def with_its_own_file_in_every_descriptor():
    with open("own", "wb", buffering=0) as own:
        own.write(b"?")
        for descriptor in range(200, 220):
            os.dup2(own.fileno(), descriptor)
    without_the_gil()
    assert os.path.getsize("own") == 1

globals()[sys.argv[1 + rank]]()
"""
WAYS = {
    "without_the_gil": r"wait_in \(job.py:9\)\nwithout_the_gil \(job.py:12\)\n<module> \(job.py:\d+\)",
    "with_the_gil": r"wait_in \(job.py:9\)\nwith_the_gil \(job.py:15\)\n<module> \(job.py:\d+\)",
    "busy": r"(\w+ \(threading.py:\d+\)\n)*.*busy \(job.py:\d+\)\n<module> \(job.py:\d+\)",
    "après_fork": r"wait_in .*\naprès_fork \(job.py:\d+\)\n<module> \(job.py:\d+\)",
    "with_its_own_handler": "no Python stack: it did not answer",
    "with_no_handler": "no Python stack: it did not answer",
    "with_its_own_file_in_every_descriptor": "no Python stack: meshci's package is not running in it",
}


def test_ranks_give_their_stacks_and_go_on_undisturbed(project, torch_path):
    project.configure(gpus_per_node=len(WAYS))
    project.write("job.py", JOB)
    project.recipe("a", f"python3 job.py {' '.join(WAYS)}")
    os.mkfifo(project.marks.parent / "gate")
    with open(project.marks.parent / "gate", "r+b", buffering=0) as gate:
        run = project.start("run", "--json", env={"PATH": torch_path})
        project.await_marks(len(WAYS))
        (attempt,) = project.state.glob("work/*/attempts/*")
        (attempt / "draft").write_text('{"id": 1, "why": "a test asks"}')
        (attempt / "draft").rename(attempt / "inquiry")
        wait_for(lambda: "was examined" in project.call("logs", "last", "a").stdout)
        gate.write(b".")
        assert json.loads(project.finish(run).stdout)["status"] == "passed"

    lines = project.json("logs", "last", "a")["lines"]
    assert [line["text"] for line in lines if not line["note"]] == []  # So Python gave no warning about the fork.
    states = re.findall(r"^rank \d .*; pid .*((?:\n    .*)*)", "\n".join(line["text"] for line in lines), re.MULTILINE)
    for (way, expected), stack in zip(WAYS.items(), states, strict=True):
        assert re.fullmatch(expected, stack.replace("\n    ", "\n").strip(), re.DOTALL), way
