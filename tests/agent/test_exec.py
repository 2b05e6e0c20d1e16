"""What `ci-agent exec` measures, and that nothing it depends on can hold a rank up."""

import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from fake_node import FakeNode
from harness import by_name, wait_for

UNTIL_END = 'until [ -e "$MARKS/end" ]; do sleep 0.1; done'


def samples(project):
    return project.json("samples", 1, "a").get("samples", [])


def test_peaks_are_known_of_a_job_that_logs_none(project, tmp_path):
    node = FakeNode(tmp_path / "node")
    busy = {"memory.used": "61440", "utilization.gpu": "98", "temperature.gpu": "71"}
    node.set_gpus({"memory.used": "81000"}, busy, {"memory.used": "[N/A]", "utilization.gpu": "[Not Supported]"})
    hog = f"""{sys.executable} -c 'import os; held = b"x" * (200 << 20); os.system(os.environ["WAIT"])'"""
    project.recipe("a", hog, env_vars={"WAIT": UNTIL_END})
    run = project.start("run", env={"PATH": node.path, "CUDA_VISIBLE_DEVICES": "1,2"})
    sample = wait_for(
        lambda: next((one for one in samples(project) if one["host_mem_gib"] > 0.39 and one["gpus"]), None)
    )
    (project.marks / "end").touch()
    assert "60.00 (GPU)" in project.finish(run).stdout
    assert sample["gpus"] == [
        {"index": 1, "mem_gib": 60, "utilization": 98, "temperature_c": 71},
        {"index": 2, "mem_gib": None, "utilization": None, "temperature_c": 31},
    ]
    usage = by_name(project.json("show", 1))["a"]["usage"]
    assert usage == {
        "peak_host_mem_gib": pytest.approx(0.45, abs=0.06),
        "peak_gpu_mem_gib": 60,
        "peak_gpu_temperature_c": 71,
        "peak_allocated_gib": None,
        "fullest_rank": None,
    }


def test_a_spike_between_samples_is_not_missed(project):
    project.recipe("a", f"{sys.executable} -c 'b\"x\" * (300 << 20)'", nproc_per_node=1)
    assert project.run()["a"]["usage"]["peak_host_mem_gib"] == pytest.approx(0.33, abs=0.04)


def test_a_hanging_nvidia_smi_is_no_stray_and_outlives_no_job(project, tmp_path):
    node = FakeNode(tmp_path / "node")
    node.set_program(
        "nvidia-smi", f'[ "$1" = --query-gpu=index ] && exec echo 0; echo $$ > {project.marks}/end; exec sleep 1000'
    )
    project.recipe("a", UNTIL_END + '; until [ -s "$MARKS/end" ]; do sleep 0.1; done')
    assert project.run(env={"PATH": node.path, "CUDA_VISIBLE_DEVICES": "0"})["a"]["status"] == "passed"
    assert project.json("logs", 1, "a")["lines"] == []
    assert not Path("/proc", (project.marks / "end").read_text().strip()).exists()


class Flood:
    """A job whose rank, when told to, prints more than the agent can hold."""

    def __init__(self, project):
        self.project = project
        flood = f"{sys.executable} -c \"for _ in range(1000): print('x' * 99_999)\"; echo the end"
        wait = 'echo $PPID > "$MARKS/agent"; until [ -e "$MARKS/go" ]; do sleep 0.1; done'
        project.recipe("a", f'{wait}; {flood}; touch "$MARKS/printed"; {UNTIL_END}', nproc_per_node=1)
        self.run = project.start("run", "--json")
        project.await_marks(1)
        self.agent = int(wait_for((project.marks / "agent").read_text))

    def print_it_all(self):
        (self.project.marks / "go").touch()
        wait_for((self.project.marks / "printed").exists)

    def assert_the_end_was_kept(self):
        (self.project.marks / "end").touch()
        assert json.loads(self.project.finish(self.run).stdout)["status"] == "passed"
        *_, last, note = self.project.call("logs", 1, "a").stdout.splitlines()
        assert last == "[rank 0] the end"
        assert "bytes of output left out" in note


def test_a_spool_that_cannot_grow_never_blocks_a_rank(project):
    flood = Flood(project)
    limits = resource.prlimit(flood.agent, resource.RLIMIT_FSIZE)
    resource.prlimit(flood.agent, resource.RLIMIT_FSIZE, (4096, limits[1]))
    flood.print_it_all()
    resource.prlimit(flood.agent, resource.RLIMIT_FSIZE, limits)
    flood.assert_the_end_was_kept()


def test_a_stuck_file_system_never_blocks_a_rank(project):
    if not shutil.which("strace") or (os.geteuid() != 0 and Path("/proc/sys/kernel/yama").exists()):
        pytest.skip("needs strace, and the right to attach it to the agent")
    flood = Flood(project)
    (attempt,) = project.state.glob("work/*/attempts/*")
    paths = [f"--trace-path={attempt / name}" for name in ("", "stop", "inquiry", "node-0.spool")]
    command = ["strace", "-f", "-o", os.devnull, *paths, "--inject=all:delay_enter=1000s", "-p", str(flood.agent)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as strace:
        try:
            if "attached" not in (said := strace.stderr.readline()):
                pytest.skip(f"strace says: {said}")
            flood.print_it_all()
        finally:
            strace.kill()
    flood.assert_the_end_was_kept()
