"""What a site's own configuration does to jobs: Prologs, binding, limits and tokens."""

import json
import os
import resource

import pytest
from harness import wait_for
from lab import MARK, causes, running_lab


@pytest.mark.parametrize(
    ("host", "flags"),
    [("node01", []), ("node02", []), ("node02", ["PrologFlags=Alloc"])],
    ids=["the batch host", "another node", "as the nodes are allocated"],
)
def test_a_failed_prolog_is_its_nodes_fault(project, tmp_path, host, flags):
    prolog = tmp_path / "prolog"
    prolog.write_text(f'#!/bin/sh\n[ "$SLURMD_NODENAME" != {host} ]\n')
    prolog.chmod(0o755)
    with running_lab(project, f"Prolog={prolog}", *flags) as lab:
        project.recipe("a", MARK, nodes=2)
        job = lab.run()["a"]
    first, second = job["attempts"]
    assert causes(job) == [("lost", "node_failure"), ("passed", None)]
    assert first["diagnosis"]["summary"] == f"Slurm could not start the job on its nodes ({host}: Prolog error)"
    assert (first["slurm_state"], first["diagnosis"]["hosts"]) == ("LAUNCH_FAILED", [host])
    assert host not in second["hosts"]


def test_ranks_get_all_their_cpus_under_a_sites_binding_and_defaults(project):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    site = ["TaskPlugin=task/affinity", "TaskPluginParam=Cores", "PartitionName=rich Nodes=ALL DefCpuPerGPU=3"]
    with running_lab(project, *site) as lab:
        show = 'echo "$SLURM_CPUS_ON_NODE $(unset OMP_NUM_THREADS; nproc)"'
        project.recipe("whole", show)
        project.recipe("part", show, nproc_per_node=1)
        lab.run()
        allocated, usable = map(int, project.log("whole", "--rank", 0)[0].split())
        assert (allocated, usable > 1, project.log("part")[0].split()[0]) == (16, True, "1")
        lab.configure(partition="rich")
        lab.run("--job", "part")
        assert project.log("part")[0].split()[0] == "3"
        lab.configure(srun_args=["--cpu-bind=cores"])
        checks = {check["name"]: check for check in json.loads(lab.call("doctor", "--json").stdout)["checks"]}
    assert checks["cpus"]["status"] == "failed"


def test_a_job_gets_neither_the_submitters_token_nor_its_locked_memory(project, tmp_path):
    key = tmp_path / "jwt.key"
    key.touch(mode=0o600)
    key.write_bytes(os.urandom(32))
    with running_lab(project, "AuthAltTypes=auth/jwt", f"AuthAltParameters=jwt_key={key}") as lab:
        token = lab.slurm("scontrol", "token").removeprefix("SLURM_JWT=")
        lab.wrap("sbatch", 'ulimit -S -l 64; real "$@"')
        lab.configure(setup=["export IN_BATCH=$(grep -c SLURM_JWT /proc/$$/environ)"])
        project.recipe("a", 'echo "$(ulimit -l) $IN_BATCH ${SLURM_JWT-none}"', nproc_per_node=1)
        assert lab.run(env={"SLURM_JWT": token})["a"]["status"] == "passed"
        seen = project.log("a")[0]
        # Munge would serve too, so only a wrong token shows that Slurm was given it.
        assert lab.call("doctor", env={"SLURM_JWT": token[:-8] + "A" * 8}).returncode == 1
    hard = resource.getrlimit(resource.RLIMIT_MEMLOCK)[1]
    assert seen == f"{'unlimited' if hard == resource.RLIM_INFINITY else hard // 1024} 0 none"


def test_each_job_asks_for_its_own_segment(lab, project):
    # The option is newer than the lab's Slurm.
    keep = f'case $word in --segment=*) echo "$word" >>"{lab.tools}/asked" ;; *) set -- "$@" "$word" ;; esac'
    lab.wrap("sbatch", f'for word; do shift; {keep}; done; real "$@"')
    lab.configure(segment=3)
    for name, size in {"three": {"nodes": 3}, "four": {"nodes": 4}, "own": {"nodes": 2, "segment": 1}}.items():
        project.recipe(name, "true", **size)
    project.recipe("uneven", "true", nodes=3, segment=2)
    project.recipe("large", "true", nodes=4, segment=4)
    jobs = lab.run()
    assert sorted((lab.tools / "asked").read_text().split()) == ["--segment=1", "--segment=2", "--segment=3"]
    assert "does not divide the job's 3 nodes" in jobs["uneven"]["problems"][0]["message"]
    assert [one["code"] for one in jobs["large"]["problems"]] == ["cluster_too_small"]


def test_a_job_that_could_not_be_cancelled_is_cancelled_by_the_next_run(lab, project):
    lab.configure(grace="00:00:01")
    lab.wrap("sbatch", 'real --hold "$@"')
    lab.wrap("scancel", 'echo "scancel: error: Rate limit exceeded, please retry later" >&2; exit 1')
    project.recipe("a", "true")
    run = lab.start("run")
    lab.await_attempt("a", lambda attempt: attempt["slurm_job_id"])
    assert lab.call("cancel", 1).returncode == 0
    assert (causes(lab.finish(run)["a"]), lab.states()) == ([("cancelled", None)], ["PENDING"])
    for command in ("sbatch", "scancel"):
        (lab.tools / command).unlink()
    lab.run()
    wait_for(lambda: lab.states() == ["CANCELLED", "COMPLETED"])
