"""What Slurm is asked for, and what jobs find there."""

import json
import re
import shutil

import pytest
import yaml
from harness import ROOT, blame, wait_for
from lab import GATED, MARK, STEP, causes

SMI = (
    'case $1 in -L) seq -f "GPU %g: NVIDIA H100" 0 7 ;; --query-gpu=driver_version) echo 570.86.15 ;; *) exit 1 ;; esac'
)


def test_the_clusters_settings_reach_slurm_and_its_variables_reach_the_ranks(lab, project):
    lab.wrap("nvidia-smi", SMI)
    lab.configure(
        partition="urgent",
        account="team",
        constraint="gb200",
        gpu_request="gres",
        sbatch_args=["--comment=a b"],
        setup=["export FROM_SETUP=${PWD##*/}", "export OWN=setup", "source <(echo false; echo true)"],
        pass_env=["PASSED", "*SAN_OPTIONS"],
    )
    ask = 'squeue -h -j $SLURM_JOB_ID -o "ASKED=%P/%a/%f/%k/%l"'
    project.recipe("a", f"env; {ask}", nodes=2, time="00:02:01", env_vars={"OWN": "recipe"})
    job = lab.run(env={"PASSED": "it's", "TOKEN": "secret", "SBATCH_PARTITION": "nope", "SQUEUE_NAMES": "x"})["a"]
    (attempt,) = job["attempts"]
    assert (job["status"], attempt["hosts"], attempt["slurm_state"]) == ("passed", ["node03", "node04"], "COMPLETED")
    assert (attempt["driver_version"], attempt["gpu_use"]) == ("570.86.15", "own")
    assert attempt["queue_time_s"] >= 0
    seen = dict(line.partition("=")[::2] for line in project.log("a", "--rank", 3))
    wanted = {
        "ASKED": "urgent/team/gb200/a b/8:00",
        "SLURM_JOB_ID": str(attempt["slurm_job_id"]),
        "SLURMD_NODENAME": "node04",
        "SLURM_PROCID": "3",
        "SLURM_LOCALID": "1",
        "SLURM_NODEID": "1",
        "SLURM_NTASKS": "4",
        "SLURM_NTASKS_PER_NODE": "2",
        "TORCH_NCCL_TRACE_BUFFER_SIZE": "2000",
        "MASTER_ADDR": "node03",
        "CUDA_VISIBLE_DEVICES": "0,1",
        "FROM_SETUP": "checkout",
        "OWN": "recipe",
        "PASSED": "it's",
        "TOKEN": None,
    }
    assert {name: seen.get(name) for name in wanted} == wanted
    assert list(lab.work.iterdir()) == []


def test_an_automodel_job_gets_the_real_job_id(lab, project):
    project.write("tests/ci_tests/configs/llm_finetune/nightly_recipes.yml", "configs: [fam/a.yaml]")
    project.write("examples/llm_finetune/fam/a.yaml", f"ci: {{command: {json.dumps(f'echo $SLURM_JOB_ID; {STEP}')}}}")
    cluster = json.loads((project.tree / "meshci.yaml").read_text())["clusters"]
    project.write("meshci.yaml", json.dumps({"format": "automodel", "clusters": cluster}))
    job = lab.run()["a"]
    assert project.log("a")[0] == str(job["attempts"][0]["slurm_job_id"])


@pytest.mark.own_slurm
def test_one_squeue_serves_every_job_and_the_order_and_cap_hold(lab, project):
    calls = lab.tools / "calls"
    for command in ("squeue", "sbatch"):
        lab.wrap(command, f'echo {command} >> "{calls}"; real "$@"')
    lab.configure(max_jobs=3)
    for name, minutes in zip("abcd", (4, 3, 2, 5), strict=True):
        project.recipe(name, GATED, time=f"00:0{minutes}:00")
    run = lab.start("run")
    project.await_marks(6)
    assert lab.states() == ["RUNNING"] * 3
    wait_for(lambda: len(calls.read_text().split()) >= 5)
    assert calls.read_text().split()[:5] == ["squeue", "sbatch", "sbatch", "sbatch", "squeue"]
    lab.go()
    jobs = lab.finish(run).values()
    assert [(job["status"], job["attempts"][0]["slurm_job_id"]) for job in jobs] == [
        ("passed", n) for n in (3, 2, 1, 4)
    ]
    assert calls.read_text().count("sbatch") == 4


@pytest.mark.own_slurm
def test_a_job_that_can_never_start_is_reported(lab, project):
    cluster = {"nodes": 9, "max_nodes": 99, "gpus_per_node": 9, "grace": "00:00:01"}
    lab.configure(**cluster)
    project.recipe("long", MARK, time="10:00:00", nproc_per_node=1)
    project.recipe("wide", MARK, nodes=5, nproc_per_node=1)
    project.recipe("gpus", MARK)
    jobs = lab.run()
    # The others have no limit on their wait, which on a slow machine could pass before Slurm has given its reasons.
    lab.configure(**cluster, max_queue_time="00:00:02")
    lab.slurm("scontrol", "update", "nodename=node04", "state=drain", "reason=test")
    project.recipe("drained", MARK, nodes=4, nproc_per_node=1)
    jobs |= lab.run("--job", "drained")
    wide = "PartitionNodeLimit|sbatch refused"  # Slurm 22.05 queues it, and 24.11 does not.
    says = {"long": "PartitionTimeLimit", "wide": wide, "gpus": "sbatch refused", "drained": "after 2s"}
    assert jobs.keys() == says.keys()
    for name, job in jobs.items():
        assert causes(job) == [("failed", "environment")]
        assert re.search(says[name], job["diagnosis"]["summary"])
    assert "PENDING" not in lab.states()


@pytest.mark.parametrize(
    ("cluster", "says"),
    [
        ({"setup": ["true", "source no/such/env.sh", "true"]}, "source no/such/env.sh"),
        ({"setup": ["cd /no/such && true"]}, "cd /no/such"),
        ({"container": {"runtime": "apptainer", "image": "/no/such.sif"}}, "could not open image /no/such.sif"),
    ],
)
def test_a_job_that_dies_before_its_agents_says_why(lab, project, cluster, says):
    lab.wrap("apptainer", 'echo "FATAL:   could not open image /no/such.sif" >&2; exit 255')
    lab.configure(**cluster)
    project.recipe("a", MARK)
    job = lab.run()["a"]
    assert causes(job) == [("failed", "environment")]
    assert says in job["diagnosis"]["summary"]
    assert job["attempts"][0]["image"] == cluster.get("container", {}).get("image")


def test_a_cancel_ends_what_runs_and_what_is_pending(lab, project):
    lab.occupy(3)
    project.recipe("first", GATED)
    project.recipe("second", GATED, nodes=2)
    run = lab.start("run")
    project.await_marks(2)
    lab.await_attempt("second", lambda attempt: attempt["waiting_for"])
    assert lab.call("cancel", 1).returncode == 0
    assert [causes(job) for job in lab.finish(run).values()] == [[("cancelled", None)]] * 2
    wait_for(lambda: not {"PENDING", "RUNNING"} & set(lab.states()[1:]))


def test_a_retry_that_needs_the_suspect_host_gets_it(lab, project):
    lab.configure(constraint="h100")  # Two of the four nodes.
    ecc = "echo 'RuntimeError: CUDA error: uncorrectable ECC error encountered'; exit 1"
    project.recipe("a", f"[ $MESHCI_ATTEMPT$RANK != 13 ] || {{ {ecc}; }}", nodes=2)
    job = lab.run()["a"]
    assert causes(job) == [("failed", "gpu_hardware"), ("passed", None)]
    assert (job["attempts"][0]["diagnosis"]["hosts"], job["attempts"][1]["avoided_hosts"]) == (["node02"], [])


@pytest.mark.own_slurm
def test_a_retry_does_not_wait_for_a_drained_node_to_spare_the_suspect_one(lab, project):
    lab.configure(grace="00:00:02")
    lab.slurm("scontrol", "update", "NodeName=node04", "State=DRAIN", "Reason=test")
    ecc = "echo 'RuntimeError: CUDA error: uncorrectable ECC error encountered'; exit 1"
    project.recipe("a", f"[ $MESHCI_ATTEMPT$RANK != 13 ] || {{ {ecc}; }}", nodes=3)
    assert causes(lab.run()["a"]) == [("failed", "gpu_hardware"), ("cancelled", None), ("passed", None)]


def test_a_hold_takes_large_jobs_back_out_of_the_queue(lab, project):
    lab.occupy(1)
    lab.configure(max_nodes=99)
    for name in "abc":
        project.recipe(name, "echo \"ModuleNotFoundError: No module named 'te'\"; exit 1", nproc_per_node=1)
    project.recipe("large", MARK, nodes=4, time="01:00:00")
    large = lab.run()["large"]
    assert (large["status"], large["withheld"], causes(large)) == ("skipped", "held", [("cancelled", None)])
    assert project.json("show", 1)["gpu_hours_saved"] == 8
    assert lab.states()[-1] == "CANCELLED"


def test_the_examples_pytorch_scope_and_a_probe_run_on_two_nodes(lab, project, torch_path):
    cluster = json.loads((project.tree / "meshci.yaml").read_text())["clusters"]
    shutil.copytree(ROOT / "examples/toy", project.tree, dirs_exist_ok=True)
    project.recipe("parity", None, nodes=2, probe="ep-parity")
    scopes = {"nightly": {"recipes": ["recipes/pytorch/*.yaml", "recipes/parity.yaml"]}}
    project.write("meshci.yaml", json.dumps({"scopes": scopes, "clusters": cluster}))
    jobs = lab.run(env={"PATH": f"{lab.folder}/bin:{torch_path}"})
    assert all(len(set(job["attempts"][0]["hosts"])) == 2 for job in jobs.values())
    assert (jobs["mlp_ddp"]["status"], jobs["mlp_ddp"]["metrics"]["steps"]) == ("passed", 20)
    assert blame(jobs["mlp_bad_batch"]) == ("code_error", 3)
    assert [(one["probe"], one["passed"]) for one in jobs["parity"]["probes"]] == [("ep-parity", True)]


def doctor(lab):
    done = lab.call("doctor", "--json")
    checks = {check["name"]: check for check in json.loads(done.stdout)["checks"]}
    faults = [name for name, check in checks.items() if check["status"] == "failed"]
    assert done.returncode == int(bool(faults))
    assert all(checks[name]["fix"] for name in faults)
    return checks, faults


def test_the_doctor_passes_a_cluster_that_works(lab):
    lab.wrap("nvidia-smi", SMI)
    checks, _ = doctor(lab)
    # These two are the test machine's own.
    assert {checks.pop(name)["status"] for name in ("cpus", "locked memory")} <= {"passed", "warning"}
    names = ["commands", "request", "work_dir", "allocation", "shared work_dir", "agent", "gpus", "probe"]
    assert {name: check["status"] for name, check in checks.items()} == dict.fromkeys(names, "passed")
    assert checks["gpus"]["message"] == "a node offers 2 of 2, with driver 570.86.15"


def test_the_doctor_finds_a_wrong_partition_and_missing_gpus(lab):
    lab.configure(partition="nope")
    checks, faults = doctor(lab)
    assert faults == ["request"]
    assert "nvalid partition" in checks["request"]["message"]
    lab.wrap("nvidia-smi", "exit 9")
    lab.configure(probe_backend="cuda")
    assert "gpus" in doctor(lab)[1]


@pytest.mark.parametrize("node", ["node01", "node02"])
@pytest.mark.own_slurm
def test_the_doctor_finds_a_work_dir_that_a_node_cannot_see(lab, node):
    lab.work.mkdir()
    lab.control("on", node, "mount", "-t", "tmpfs", "none", lab.work)
    lab.configure(constraint="h100")
    checks, faults = doctor(lab)
    assert faults == ["shared work_dir"]
    assert checks["probe"]["status"] == "skipped"


def test_init_writes_the_partitions_that_sinfo_lists(lab, project):
    (project.tree / "meshci.yaml").unlink()
    lab.call("init")
    clusters = yaml.safe_load((project.tree / "meshci.yaml").read_text())["clusters"]
    size = {"executor": "slurm", "nodes": 4, "gpus_per_node": 8}
    assert clusters == {"ci": {**size, "partition": "ci", "default": True}, "urgent": {**size, "partition": "urgent"}}
    assert project.plan()["smoke"]["cluster"] == "ci"
