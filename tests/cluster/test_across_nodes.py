"""Jobs whose ranks reach each other over a network, and nodes that drop out of it."""

import shutil

import pytest
from harness import ROOT, wait_for
from lab import GATED, causes, running_lab

PASSED = ("passed", None)


def add_training(project):
    shutil.copy(ROOT / "examples/toy/train_mlp.py", project.tree)
    project.recipe("train", "train_mlp.py --steps 20", nodes=2, nproc_per_node=1, launcher="torchrun")


@pytest.mark.parametrize("loopback", ["", "node01", "node02", "node01 node02 node03 node04"])
def test_the_doctor_and_the_probes_span_nodes(project, loopback):
    with running_lab(project, network=True, loopback=loopback) as lab:
        doctor = lab.call("doctor")
        assert doctor.returncode == 0, doctor.stdout
        project.recipe("a", None, nodes=4, probe="ep-parity")
        job = lab.run()["a"]
    assert [(one["passed"], one["metrics"]["world_size"]) for one in job["probes"]] == [(True, 8)]


@pytest.mark.parametrize("loopback", ["", "node01 node02"])
def test_pytorch_trains_across_nodes(project, torch_path, loopback):
    with running_lab(project, network=True, loopback=loopback) as lab:
        add_training(project)
        job = lab.run(env={"PATH": f"{lab.folder}/bin:{torch_path}"})["train"]
    assert (causes(job), job["metrics"]["steps"]) == ([PASSED], 20), job["diagnosis"]


@pytest.mark.parametrize("index", [0, 1], ids=["the batch host", "another node"])
@pytest.mark.parametrize("disk", [{}, {"shared": 1}], ids=["from Slurm", "from Slurm and work_dir"])
def test_a_node_is_cut_off_and_comes_back(project, disk, index):
    with running_lab(project, "SlurmdTimeout=10", "MessageTimeout=5", network=True, **disk) as lab:
        project.recipe("a", GATED, nodes=2)
        run = lab.start("run")
        project.await_marks(4)
        host = lab.await_attempt("a", lambda attempt: attempt["hosts"])["hosts"][index]
        lab.control("cut", host)
        job = lab.finish(run)["a"]
        assert ([category for _, category in causes(job)], lab.starts("a")) == (["node_failure", None], [1, 2])
        first, second = job["attempts"]
        assert (first["diagnosis"]["hosts"], host in second["hosts"]) == ([host], False)

        lab.control("join", host)
        wait_for(lambda: not project.processes())
        wait_for(lambda: lab.slurm("sinfo", "--noheader", "--format=%T") == "idle")
        assert lab.jobs()["a"] == job
        project.recipe("b", "true", nodes=4)
        assert causes(lab.run("--job", "b")["b"]) == [PASSED]
