"""What GPU sites add to slurm.conf. CI has the plainest case of a Prolog and of CPU binding."""

import os

import pytest
from lab import GATED, MARK, causes, running_lab

PASSED = ("passed", None)


def script(folder, text):
    (folder / "script").write_text(f"#!/bin/sh\n{text}\n")
    (folder / "script").chmod(0o755)
    return folder / "script"


def assert_retried_elsewhere(job, node):
    assert causes(job) == [("lost", "node_failure"), PASSED], job["attempts"][0]["diagnosis"]
    first, second = job["attempts"]
    assert (first["diagnosis"]["hosts"], node in second["hosts"]) == ([node], False)


@pytest.mark.parametrize("flags", [[], ["PrologFlags=Alloc"]], ids=["at the first step", "at allocation"])
@pytest.mark.parametrize("node", ["node01", "node02"], ids=["the batch host", "another node"])
def test_a_failed_prolog_is_the_nodes_fault(project, tmp_path, node, flags):
    prolog = script(tmp_path, f'[ "$SLURMD_NODENAME" != {node} ]')
    with running_lab(project, f"Prolog={prolog}", *flags, network=True) as lab:
        project.recipe("a", MARK, nodes=2)
        assert_retried_elsewhere(lab.run()["a"], node)
    assert lab.starts("a") == [2]


@pytest.mark.parametrize("node", ["node01", "node02"], ids=["the batch host", "another node"])
def test_a_prolog_that_drains_its_node_gives_the_reason(project, tmp_path, node):
    drain = f"/usr/bin/scontrol update nodename={node} state=drain reason='GPU 3 is missing'"
    prolog = script(tmp_path, f'[ "$SLURMD_NODENAME" != {node} ] || {{ {drain}; exit 1; }}')
    with running_lab(project, f"Prolog={prolog}", network=True) as lab:
        project.recipe("a", MARK, nodes=2)
        job = lab.run()["a"]
        reason = lab.slurm("sinfo", "--noheader", "--list-reasons", "--format=%E")
    assert_retried_elsewhere(job, node)
    assert reason in job["attempts"][0]["diagnosis"]["summary"]


def test_scancel_during_a_slow_prolog_is_respected(project, tmp_path):
    prolog = script(tmp_path, f"touch {project.marks}/prolog; until [ -e {tmp_path}/go ]; do sleep 0.1; done")
    with running_lab(project, f"Prolog={prolog}", network=True) as lab:
        project.recipe("a", MARK, nodes=2)
        run = lab.start("run")
        project.await_marks(1)
        lab.slurm("scancel", lab.await_attempt("a", lambda attempt: attempt["slurm_job_id"])["slurm_job_id"])
        lab.go()
        assert causes(lab.finish(run)["a"]) == [("failed", "cancelled")]


def test_a_failed_epilog_costs_no_job(project, tmp_path):
    epilog = script(tmp_path, '[ "$SLURMD_NODENAME" != node02 ]')
    with running_lab(project, f"Epilog={epilog}", network=True) as lab:
        lab.configure(max_jobs=1)
        for name in "ab":
            project.recipe(name, MARK, nodes=2)
        jobs = lab.run()
        assert lab.slurm("sinfo", "--noheader", "--list-reasons", "--format=%N %E") == "node02 Epilog error"
    assert [causes(job) for job in jobs.values()] == [[PASSED]] * 2


@pytest.mark.parametrize("binding", ["TaskPluginParam=Cores", "TaskPluginParam=Autobind=Threads"])
@pytest.mark.parametrize("exclusive", [True, False], ids=["whole nodes", "shared nodes"])
def test_the_ranks_have_all_the_cpus_of_their_job(project, binding, exclusive):
    with running_lab(project, "TaskPlugin=task/affinity", binding, network=True, cpus=os.cpu_count()) as lab:
        lab.configure(exclusive=exclusive)
        project.recipe("a", "env -u OMP_NUM_THREADS nproc", nodes=2)
        assert causes(lab.run()["a"]) == [PASSED]
    counts = [int(line) for line in project.log("a")]
    assert (len(counts), min(counts) >= (os.cpu_count() if exclusive else 2)) == (4, True), counts


def test_a_retry_on_a_busy_cluster_does_not_wait_for_a_drained_node(project):
    with running_lab(project, network=True) as lab:
        lab.configure(grace="00:00:02")
        lab.slurm("scontrol", "update", "NodeName=node04", "State=DRAIN", "Reason=test")
        ecc = "echo 'RuntimeError: CUDA error: uncorrectable ECC error encountered'; exit 1"
        project.recipe("a", f"{GATED}; [ $MESHCI_ATTEMPT$RANK != 13 ] || {{ {ecc}; }}", nodes=3)
        run = lab.start("run")
        project.await_marks(6)
        # Behind a second job that waits, the retry's reason is Priority, which says nothing of nodes.
        others = [lab.occupy(3), lab.occupy(3)]
        lab.go()
        lab.await_attempt("a", lambda attempt: attempt["number"] == 3)
        lab.slurm("scancel", *others)
        assert causes(lab.finish(run)["a"]) == [("failed", "gpu_hardware"), ("cancelled", None), PASSED]
