"""The environment that `ci-agent exec` records. Interpreters are real; packages and NVIDIA's files are written here."""

import json
import os
import platform
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from fake_node import FakeNode
from harness import wait_for
from lone_agent import LoneAgent, install, write


@pytest.fixture
def job(tmp_path):
    made = LoneAgent(tmp_path)
    yield made
    made.close()


@pytest.mark.parametrize(
    ("command", "version"),
    [
        ("python3 train.py", "1"),
        ('if true; then eval ". .venv/bin/activate"; fi; python train.py', "2"),
        (".venv/bin/python train.py; python3 -m pip list", "2"),
        ('.venv/bin/python -c \'import os; os.spawnlp(os.P_WAIT, "python3", "python3", "train.py")\'', "2"),
    ],
    ids=["on_path", "chosen_by_the_shell", "not_an_installer", "not_a_helper"],
)
def test_the_jobs_python_is_the_one_that_ran_however_soon_it_died(job, command, version):
    found = job.run(command)
    assert (found["packages"], found["versions"]["python"]) == ({"lib": version}, platform.python_version())


def test_a_long_job_is_recorded_early_and_as_a_short_one_is(job):
    short = job.run(".venv/bin/python train.py")
    job.start(".venv/bin/python wait.py")
    assert wait_for(lambda: job.events("environment")) == [short]
    job.end()
    assert job.events("environment") == [short]


def test_what_the_job_installs_is_in_its_last_record(job):
    job.start(".venv/bin/python wait.py")
    wait_for(lambda: job.events("environment"))
    os.utime(install(job.site, "lib", "10"), (time.time() + 5,) * 2)
    job.end()
    assert [one["packages"] for one in job.events("environment")] == [{"lib": "2"}, {"lib": "10"}]


def test_an_environment_that_the_job_removes_is_remembered(job):
    job.start(".venv/bin/python wait.py; rm -r .venv")
    wait_for(lambda: job.events("environment"))
    assert job.end()["packages"] == {"lib": "2"}


def test_a_python_without_the_hook_is_seen_and_asked(job):
    install(job.tree / "deps", "lib", "3")
    job.start("python3 -E wait.py", PYTHONPATH="deps")
    wait_for(lambda: job.events("environment"))
    assert job.end()["packages"] == {"lib": "1"}


def test_of_two_pythons_the_one_with_pytorch_is_the_jobs(job):
    command = ".venv/bin/python train.py; python3 upload.py"
    assert job.run(command)["packages"] == {"lib": "1"}
    install(job.site, "torch", "2.9.0")
    assert job.run(command)["packages"] == {"lib": "2", "torch": "2.9.0"}


def test_the_search_path_is_the_jobs_and_the_first_install_wins(job):
    install(job.tree / "deps", "lib", "3")
    install(job.root / "extra", "From.Pth", "4")
    write(job.other_site / "extra.pth", str(job.root / "extra"))
    install(job.root / "layer", "layered", "5")
    write(job.other_site / "layer.pth", f"import site; site.addsitedir({str(job.root / 'layer')!r})")
    found = job.run("PYTHONPATH=$PYTHONPATH:deps python3 train.py")
    assert found["packages"] == {"lib": "3", "from-pth": "4", "layered": "5"}


def test_the_users_own_packages_count_outside_a_virtual_environment(job):
    install(job.root / ".local" / job.site.relative_to(job.venv), "mine", "1")
    python = Path(sys.executable).resolve()
    assert job.run(f"{python} train.py")["packages"]["mine"] == "1"
    assert "mine" not in job.run(f"{python} -s train.py")["packages"]


def test_a_commit_is_recorded_and_nothing_that_follows_the_checkout(job):
    install(job.site, "git", "5.4.0.dev0", {"url": "https://x/y", "vcs_info": {"vcs": "git", "commit_id": "ab" * 20}})
    install(job.site, "edited", "1.dev7+gabc", {"url": job.tree.as_uri(), "dir_info": {"editable": True}})
    install(job.site, "built", "1.dev7+gabc", {"url": job.tree.as_uri(), "dir_info": {}})
    write(job.tree / "own.egg-info/PKG-INFO", "Name: own\nVersion: 1.dev7+gabc\n")
    write(job.site / "debian.egg-info/PKG-INFO", "Name: debian\nVersion: 6\n")
    write(job.site / "old-7.egg-info", "Name: old\nVersion: 7\n")
    write(job.site / "~emoved-1.dist-info/METADATA", "Name: removed\nVersion: 1\n")
    (job.site / "fifo-1.dist-info").mkdir()
    os.mkfifo(job.site / "fifo-1.dist-info/METADATA")
    assert job.run(".venv/bin/python train.py")["packages"] == {
        **dict.fromkeys(["edited", "own"], "editable"),
        **{"git": "5.4.0.dev0 @ abababababab", "built": "checkout", "debian": "6", "old": "7", "lib": "2"},
    }


def test_a_huge_environment_fits_one_record(job):
    for number in range(5100):
        install(job.site, f"{number:a<100}", "1" * 100)
    # The record at a job's end has a time limit, and the first has none.
    job.start(".venv/bin/python wait.py", launch={"record": False})
    wait_for(lambda: job.events("environment"))
    assert len(job.end()["packages"]) == 5000
    assert job.spool.stat().st_size < 2 << 20


def test_cuda_and_nccl_are_pytorchs_and_else_the_systems(job):
    def versions(**variables):
        found = job.run(".venv/bin/python train.py", CUDA_HOME=str(job.root / "cuda"), **variables)["versions"]
        return found["cuda"], found["nccl"]

    write(job.root / "nccl/libnccl.so.2.21.5", "")
    (job.root / "nccl/libnccl.so.2").symlink_to("libnccl.so.2.21.5")
    job.variables.update(CUDA_VERSION="12.4.0.041", NCCL_VERSION="2.20.5", LD_LIBRARY_PATH=str(job.root / "nccl"))
    assert versions() == ("12.4.0.041", "2.21.5")
    write(job.root / "cuda/version.json", json.dumps({"cuda": {"name": "CUDA SDK", "version": "12.4.1"}}))
    assert versions() == ("12.4.1", "2.21.5")
    write(job.site / "torch/version.py", "cuda: Optional[str] = '12.8'\n")
    assert versions() == ("12.8", "2.21.5")
    for name in ("cuda-cudart_linux-64-1-h_1", "cuda-cudart-dev-1-h_1", "cuda-cudart-12.8.57-h_1", "nccl-2.25.1.1-h_0"):
        write(job.venv / f"conda-meta/{name}.json", "{}")
    assert versions() == ("12.8.57", "2.25.1.1")
    wheels = {"cuda-runtime-cu12": "12.8.90", "nccl-cu12": "2.27.3", "cuda-runtime": "13.0.96", "nccl-cu13": "2.28.9"}
    for name, version in wheels.items():
        install(job.site, f"nvidia-{name}", version)
    assert versions() == ("12.8.90", "2.27.3")
    write(job.site / "torch/version.py", "cuda: Optional[str] = '13.0'\n")
    assert versions() == ("13.0.96", "2.28.9")


def test_the_gpu_is_the_smallest_of_the_jobs_own(job):
    node = FakeNode(job.root / "node")
    node.set_gpus({"memory.total": "1024"}, {}, {"memory.total": "40960", "name": "NVIDIA A100-SXM4-40GB"})
    found = job.run("true", path=node.path, CUDA_VISIBLE_DEVICES="1,2")
    assert (found["versions"]["driver"], found["versions"]["gpu"]) == ("550.90.07", "NVIDIA A100-SXM4-40GB")
    assert found["gpu_memory_gib"] == 40
    assert job.run("true", path=node.path)["gpu_memory_gib"] is None


def test_only_the_first_node_records_and_a_python_that_never_ran_is_not_guessed(job):
    found = job.run("exit; python3 train.py")
    assert (found["packages"], "python" in found["versions"]) == ({}, False)
    assert job.run("python3 train.py", node=1) is None


def test_a_signal_cuts_short_the_wait_for_a_check_of_imports(job):
    # Without the signal the agent would wait for five minutes, which is longer than `finish` does.
    hang = "(os.symlink(f'/proc/{os.getpid()}', 'checker'), time.sleep(1000))"
    write(job.site / "hang.pth", f"import os, time; 'answer(' in open('/proc/self/cmdline').read() and {hang}")
    job.start(".venv/bin/python -I wait.py")
    wait_for((job.tree / "checker").exists)
    (job.tree / "end").touch()
    wait_for(lambda: job.events("process_exited"))
    job.agents[-1].send_signal(signal.SIGTERM)
    job.finish()
    assert (job.agents[-1].returncode, (job.tree / "checker").exists()) == (1, False)


def test_a_stuck_file_system_does_not_hold_the_agent(job):
    if not shutil.which("strace") or (os.geteuid() != 0 and Path("/proc/sys/kernel/yama").exists()):
        pytest.skip("needs strace, and the right to attach it to the agent")
    job.start("until [ -e end ]; do sleep 0.1; done; .venv/bin/python train.py")
    stuck = f"--trace-path={job.site}/lib-2.dist-info/METADATA"
    command = ["strace", "-f", "-o", os.devnull, stuck, "--inject=all:delay_enter=1000s", "-p", str(job.agents[-1].pid)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as strace:
        try:
            if "attached" not in (said := strace.stderr.readline()):
                pytest.skip(f"strace says: {said}")
            (job.tree / "end").touch()
            wait_for(lambda: "node_finished" in job.events())
        finally:
            strace.kill()
    assert job.finish()["packages"] == {}


def test_under_torchrun_the_record_is_what_python_itself_lists(job, torch_path):
    listing = """import importlib.metadata as m, json, re
found = {re.sub(r"[-_.]+", "-", one.name).lower(): m.version(one.name) for one in m.distributions()}
json.dump(found, open("listed", "w"))"""
    write(job.tree / "list.py", listing)
    folder = Path(shutil.which("torchrun", path=torch_path)).parent
    job.variables.update(PATH=f"{job.variables['PATH']}:{folder}", MESHCI_ATTEMPT_DIR=str(job.root))
    found = job.run("list.py", launcher="torchrun")["packages"]
    listed = json.loads((job.tree / "listed").read_text())
    assert "torch" in found
    assert found.keys() == listed.keys()
    assert all(version.split(" @ ")[0] in (listed[name], "editable") for name, version in found.items())
