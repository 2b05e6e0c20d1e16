"""`ci-agent daemon` and `ci-agent check`, and what meshci makes of their reports."""

import contextlib
import json
import sqlite3
import subprocess
from pathlib import Path

import pytest
from fake_node import UNCORRECTED, XID_79, FakeNode
from harness import BIN, wait_for

OOM = "Memory cgroup out of memory: Killed process 4242 (python3) total-vm:1020kB, anon-rss:640kB"


@pytest.fixture
def node(tmp_path):
    made = FakeNode(tmp_path / "node", "node02")
    yield made
    made.stop_daemons()


@pytest.fixture
def work_dir(project, tmp_path):
    (tmp_path / "work").mkdir()
    project.configure(work_dir=str(tmp_path / "work"))
    return tmp_path / "work"


def report_when(project, condition):
    return wait_for(lambda: next(filter(condition, project.json("nodes")["nodes"]), None))


def texts(report):
    return [message["text"] for message in report["messages"]]


def test_the_fleet_shows_each_fault_once_across_a_restart(project, node, work_dir):
    node.set_gpus({}, {"ecc.errors.corrected.volatile.total": "7"}, {UNCORRECTED: "[N/A]", "temperature.gpu": "[N/A]"})
    node.set_port("mlx5_0", "4: ACTIVE")
    node.set_port("mlx5_1", "1: DOWN")
    node.start_daemon(work_dir, "--gpus", 3)
    first = report_when(project, lambda report: report["gpus"])
    assert (first["host"], first["status"], first["problems"]) == ("node02", "healthy", [])
    assert [(gpu["corrected_errors"], gpu["uncorrectable_errors"]) for gpu in first["gpus"]] == [
        (0, 0),
        (7, 0),
        (0, None),
    ]
    report_when(project, lambda report: report["time"] > first["time"])
    shown = project.call("nodes")
    assert shown.returncode == 0
    assert " ".join(shown.stdout.split()).endswith("ago 3 NVIDIA H100 80GB HBM3 550.90.07 31 7 / 0 1 of 2 ok 3 of 3")

    node.log("usb 1-1: new high-speed USB device")
    node.log(XID_79.replace("79", "48"), priority=12)  # Not the kernel's: any program with the right can write so.
    node.log(XID_79)
    report_when(project, texts)
    node.stop_daemons()
    node.log(OOM)
    node.set_gpus({}, {UNCORRECTED: "2"}, {})
    node.set_port("mlx5_0", "1: DOWN")
    node.start_daemon(work_dir, "--gpus", 3)
    assert texts(report_when(project, lambda report: len(report["messages"]) >= 4)) == [
        XID_79,
        OOM,
        "meshci: InfiniBand port mlx5_0/1 went down",
        "meshci: uncorrectable ECC errors rose on GPU 1",
    ]
    shown = project.call("nodes")
    assert shown.returncode == 1
    assert shown.stdout.split("\n\n")[1].splitlines() == [
        "node02: uncorrectable ECC errors on GPU 1: 2",
        f"node02: {XID_79}",
        "node02: InfiniBand port mlx5_0/1 is DOWN",
    ]


def test_a_hanging_nvidia_smi_is_reported_and_holds_up_nothing(project, node, work_dir):
    node.set_program("nvidia-smi", f"echo $$ >> {project.marks}/calls; exec sleep 1000")
    node.start_daemon(work_dir, "--gpu-timeout", 600)
    project.await_marks(1)
    node.log(OOM)
    report_when(project, texts)
    node.stop_daemons()
    (call,) = (project.marks / "calls").read_text().split()
    assert not Path("/proc", call).exists()

    node.start_daemon(work_dir, "--gpu-timeout", 1)
    assert report_when(project, lambda report: report["problems"])["problems"][0].startswith(
        "nvidia-smi did not answer"
    )


def test_a_silent_or_damaged_report_and_an_empty_fleet_are_said(project, work_dir):
    done = project.call("nodes")
    assert (done.returncode, done.stdout) == (0, "")
    assert f"ci-agent daemon --work-dir {work_dir}" in done.stderr

    (work_dir / "nodes").mkdir()
    (work_dir / "nodes/a.json").write_text('{"time": "2020-01-01T00:00:00.000Z", "interval_s": 15, "later_field": 1}')
    (work_dir / "nodes/b.json").write_text('{"time": "noon"}')
    a, b = project.json("nodes")["nodes"]
    assert (a["host"], a["status"], a["problems"]) == ("a", "silent", [])
    assert "b.json" in b["problems"][0]
    assert project.call("nodes").returncode == 1


def test_an_attempt_keeps_the_messages_of_its_own_nodes_and_time(project, node, work_dir, tmp_path):
    elsewhere = FakeNode(tmp_path / "elsewhere", "node04")
    try:
        for one in (node, elsewhere):
            one.log(OOM)
            one.start_daemon(work_dir)
        wait_for(lambda: [texts(report) for report in project.json("nodes")["nodes"]] == [[OOM]] * 2)
        project.recipe("a", 'touch "$MARKS/$RANK"; until [ -e "$MARKS/end" ]; do sleep 0.1; done; exit 1', nodes=2)
        run = project.start("run")
        project.await_marks(4)
        for one in (node, elsewhere):
            one.log(XID_79)
        wait_for(lambda: all(XID_79 in texts(report) for report in project.json("nodes")["nodes"]))
        (project.marks / "end").touch()
        project.finish(run)
    finally:
        elsewhere.stop_daemons()
    with contextlib.closing(sqlite3.connect(project.state / "meshci.db")) as database:
        kept = database.execute("SELECT node, text FROM kernel_messages WHERE attempt_id = 1").fetchall()
    assert kept == [(1, XID_79)]
    first, second = project.json("show", 1)["jobs"][0]["attempts"]
    assert (first["diagnosis"]["category"], first["diagnosis"]["hosts"]) == ("gpu_hardware", ["node02"])
    assert {"line": 0, "text": f"kernel: {XID_79}"} in first["diagnosis"]["evidence"]
    assert "node02" not in second["hosts"]


LOST = "Unable to determine the device handle for GPU0000:3B:00.0: Unknown Error"


@pytest.mark.parametrize(
    ("spoil", "words", "problem"),
    [
        (lambda node: node.log("NVRM: Xid (PCI:0000:3b:00): 13, pid=7, Graphics Exception"), ["--gpus", 2], None),
        (lambda node: node.log(XID_79), [], XID_79),
        (lambda node: node.set_gpus({}), ["--gpus", 2], "1 of 2 GPUs are there"),
        (lambda node: node.set_gpus({UNCORRECTED: "1"}), [], "uncorrectable ECC errors on GPU 0: 1"),
        (lambda node: node.set_gpus({"temperature.gpu": "[GPU requires reset]"}), [], "nvidia-smi says: 0, GPU-"),
        (lambda node: node.set_program("nvidia-smi", f"echo '{LOST}'; exit 15"), [], f"nvidia-smi says: {LOST}"),
        (lambda node: node.set_program("nvidia-smi", "sleep 1000"), ["--gpu-timeout", 1], "nvidia-smi did not answer"),
        (lambda node: node.set_port("mlx5_0", "2: INIT"), ["--ports", 1], "0 of 1 InfiniBand ports are active"),
    ],
)
def test_check_names_what_is_wrong(node, spoil, words, problem):
    spoil(node)
    done = node.check(*words)
    assert done.returncode == (1 if problem else 0)
    assert done.stdout.startswith(f"node02: {problem or 'no problem found; GPUs: 2'}")
    assert done.stdout.count("\n") == 1


def test_check_finds_each_fault_of_a_node_with_storage_ports(node):
    node.set_gpus(
        {"remapped_rows.pending": "Yes", "gpu_recovery_action": "None", "fabric.health.summary": "Healthy"},
        {"fabric.state": "In Progress", "gpu_recovery_action": "Reset", "fabric.health.summary": "N/A"},
    )
    lines = [
        "NVRM: Xid (PCI:0009:01:00): 149, NETIR_LINK_EVT  Fatal   XC0 i0 Link 03 (0x021185c6 0x00000000)",
        "NVRM: Xid (PCI:0009:01:00): 154, GPU recovery action changed from 0x0 (None) to 0x4 (Drain and Reset)",
        "NVRM: Xid (PCI:0000:3b:00): 62, 0000a1b2 0000c3d4 00000000",
        "nvidia-nvswitch1: SXid (PCI:0000:86:00.0): 20034, Fatal, Link 41 LTSSM Fault Up",
    ]
    for line in lines:
        node.log(line)
    for index in range(8):
        node.set_port(f"mlx5_{index}", "1: DOWN" if index < 3 else "4: ACTIVE")
    node.set_port("mlx5_7", "4: ACTIVE", "100 Gb/sec (1X NDR)")
    for index, link_layer in enumerate(["InfiniBand", "Ethernet"] * 2, 8):
        node.set_port(f"mlx5_{index}", "4: ACTIVE", link_layer=link_layer, board="MT_0000000834")
    done = node.check("--ports", 8)
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.replace("node02: ", "").splitlines() == [
        "GPU 0 needs a reset to remap a faulty row of its memory",
        "GPU 1 needs the recovery action: Reset",
        "GPU 1 has not joined the NVLink fabric: In Progress",
        *lines,
        "5 of 8 InfiniBand ports are active: mlx5_0/1 is DOWN, mlx5_1/1 is DOWN, mlx5_2/1 is DOWN",
        "InfiniBand port mlx5_7/1 runs at 100 of 400 Gb/s",
    ]
    named = json.loads(node.check("--ports", "mlx5_2,mlx5_3:1", "--port-rate", 800, "--json").stdout)
    assert named["problems"][-2:] == [
        "InfiniBand port mlx5_2/1 is DOWN",
        "InfiniBand port mlx5_3/1 runs at 400 of 800 Gb/s",
    ]


def test_what_check_could_not_read_is_said_and_loses_nothing_else(node):
    node.set_gpus({"fabric.state": None, UNCORRECTED: "[Unknown Error]"}, {"remapped_rows.pending": "[Unknown Error]"})
    done = node.check()
    assert (done.returncode, done.stdout) == (0, "node02: not fully checked; GPUs: 2, active InfiniBand ports: 0\n")
    assert done.stderr.replace("ci-agent: could not read ", "").splitlines() == [
        "ECC errors: nvidia-smi says: [Unknown Error]",
        "row remaps: nvidia-smi says: [Unknown Error]",
        'the NVLink fabric\'s state: nvidia-smi says: Field "fabric.state" is not a valid field to query.',
    ]
    node.set_gpus({"fabric.state": None, "remapped_rows.failure": "1"})
    assert node.check().stdout == "node02: GPU 0 could not remap a faulty row of its memory\n"
    node.set_gpus({"fabric.state": "N/A", "fabric.status": "N/A", "remapped_rows.pending": "[N/A]"})
    assert "no problem found" in node.check().stdout

    (node.folder / "sys/module/nvidia").mkdir(parents=True)
    node.path = ""
    assert "could not read the GPUs: nvidia-smi is not on PATH" in node.check().stderr


def test_check_drains_only_when_told_to_and_keeps_an_earlier_reason(node, project):
    def drain_calls(state, *words):
        calls = project.marks / "calls"
        calls.write_text("")
        shown = f"NodeName=node02 Arch=x86_64\n   State={state} ThreadsPerCore=1"
        node.set_program("scontrol", f"""[ $1 = show ] && echo '{shown}' || printf '%s|' "$@" >> {calls}""")
        node.check(*words)
        return calls.read_text()

    assert drain_calls("IDLE", "--drain") == ""
    assert drain_calls("IDLE", "--gpus", 8) == ""
    assert drain_calls("MIXED+DRAIN", "--gpus", 8, "--drain") == ""
    wanted = "update|NodeName=node02|State=DRAIN|Reason=meshci: 2 of 8 GPUs are there|"
    assert drain_calls("IDLE", "--gpus", 8, "--drain") == wanted

    node.set_program("scontrol", "echo 'slurm_update error: Invalid user id' >&2; exit 1")
    done = node.check("--gpus", 8, "--drain", "--json")
    assert (done.returncode, json.loads(done.stdout)["problems"]) == (3, ["2 of 8 GPUs are there"])
    assert "Invalid user id" in done.stderr


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["daemon", "--work-dir", "no such folder"], "--work-dir"),
        (["daemon", "--work-dir", ".", "--name", "../a"], "--name"),
        (["check", "--name", "node[01-04]"], "--name"),
        (["check", "--ports", "8,4"], "--ports"),
        (["check", "--port-rate", "400"], "--ports"),
    ],
)
def test_bad_options_are_refused(tmp_path, words, named):
    done = subprocess.run([BIN / "ci-agent", *words], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert named in done.stderr
