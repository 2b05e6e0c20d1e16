"""Accounts, their limits and the records of jobs, with slurmdbd."""

import json

import pytest
from harness import wait_for
from lab import GATED, MARK, causes, running_cluster

PASSED, REFUSED = [("passed", None)], [("failed", "environment")]


@pytest.fixture(scope="module")
def module_slurm():
    with running_cluster("MinJobAge=2", network=True, accounting=True) as folder:
        yield folder


@pytest.fixture
def limit(lab, project):
    """Gives the cluster an account and a QOS of the test's own, and one of the two the limits."""
    name = project.marks.parent.name.lower()

    def apply(holder, *limits, deny=False, **cluster):
        def add(*words):
            lab.slurm("sacctmgr", "--immediate", "add", *words)

        add("qos", name, *(limits if holder == "qos" else ()), *(["Flags=DenyOnLimit"] if deny else ()))
        add("account", name, *(limits if holder == "account" else ()))
        add("user", "root", f"account={name}", f"qos={name}")
        wait_for(lambda: f"Account={name} UserName=root" in lab.slurm("scontrol", "show", "assoc_mgr", "flags=assoc"))
        lab.configure(gpus_per_node=8, account=name, qos=name, grace="00:00:01", **cluster)

    return apply


@pytest.mark.parametrize(
    ("cluster", "says"),
    [
        ({"account": "nope"}, "Invalid account"),
        ({"qos": "nope"}, "Invalid qos"),
        ({"account": "team", "qos": "theirs"}, "Invalid qos"),
    ],
)
def test_an_account_or_qos_that_is_not_ours_is_refused(lab, project, cluster, says):
    if cluster.get("qos") == "theirs":
        lab.slurm("sacctmgr", "--immediate", "add", "qos", "theirs")
    lab.configure(**cluster)
    project.recipe("a", MARK)
    job = lab.run()["a"]
    assert (causes(job), says in job["diagnosis"]["summary"]) == (REFUSED, True), job["diagnosis"]
    (fault,) = [one for one in json.loads(lab.call("doctor", "--json").stdout)["checks"] if one["status"] == "failed"]
    assert (fault["name"], says in fault["message"]) == ("request", True)


@pytest.mark.parametrize("deny", [False, True], ids=["queue", "deny"])
@pytest.mark.parametrize(
    ("holder", "setting", "says"),
    [
        ("qos", "MaxSubmitJobsPerUser=1", "QOSMaxSubmitJobPerUserLimit"),
        ("qos", "GrpSubmitJobs=1", "QOSGrpSubmitJobsLimit"),
        ("account", "MaxSubmitJobs=1", "AssocMaxSubmitJobLimit"),
        ("qos", "MaxJobsPerUser=1", "QOSMaxJobsPerUserLimit"),
        ("account", "MaxJobs=1", "AssocMaxJobsLimit"),
        ("qos", "MaxTRESPerUser=gres/gpu=8", "QOSMaxGRESPerUser"),
        ("qos", "GrpTRES=node=1", "QOSGrpNodeLimit"),
        ("account", "GrpTRES=gres/gpu=8", "AssocGrpGRES"),
    ],
)
def test_a_limit_that_frees_up_is_waited_for(lab, project, limit, holder, setting, says, deny):
    limit(holder, setting, deny=deny)
    # The second job must outlast `grace`, after which one that can never start is given up.
    project.recipe("a", f"{GATED}; sleep 3", launcher="node")
    project.recipe("b", MARK, time="02:00:00")
    run = lab.start("run")
    lab.await_attempt("b", lambda attempt: says in (attempt["waiting_for"] or "") or attempt["diagnosis"])
    lab.go()
    jobs = lab.finish(run)
    assert [causes(job) for job in jobs.values()] == [PASSED, PASSED], jobs["b"]["diagnosis"]


@pytest.mark.parametrize("deny", [False, True], ids=["queue", "deny"])
@pytest.mark.parametrize(
    ("holder", "setting", "says"),
    [
        ("qos", "MaxWall=30", "QOSMaxWallDurationPerJobLimit"),
        ("account", "MaxWall=30", "AssocMaxWallDurationPerJobLimit"),
        ("qos", "MaxTRESPerJob=node=1", "QOSMaxNodePerJobLimit"),
        ("qos", "MaxTRESPerJob=gres/gpu=8", "QOSMaxGRESPerJob"),
        ("account", "MaxTRESPerJob=gres/gpu=8", "AssocMaxGRESPerJob"),
        ("qos", "MaxTRESMinsPerJob=gres/gpu=100", "QOSMaxGRESMinutesPerJob"),
    ],
)
def test_a_job_above_a_limit_for_one_job_fails_and_the_others_run(lab, project, limit, holder, setting, says, deny):
    limit(holder, setting, deny=deny)
    project.recipe("large", MARK, nodes=2, time="01:00:00")
    project.recipe("small", MARK, time="00:01:00")
    jobs = lab.run()
    assert (causes(jobs["large"]), causes(jobs["small"])) == (REFUSED, PASSED)
    assert says in jobs["large"]["diagnosis"]["summary"]
    assert "PENDING" not in lab.states()


@pytest.mark.parametrize(
    ("holder", "setting", "deny", "says"),
    [
        ("qos", "GrpTRES=node=1", True, "QOSGrpNodeLimit"),
        ("qos", "GrpTRES=node=1", False, "QOSGrpNodeLimit"),
        ("account", "GrpTRES=gres/gpu=8", False, "AssocGrpGRES"),
        ("qos", "MaxSubmitJobsPerUser=0", False, "QOSMaxSubmitJobPerUserLimit"),
    ],
)
def test_a_job_above_all_of_a_shared_limit_fails_with_its_name(lab, project, limit, holder, setting, deny, says):
    """Unless Slurm refuses the job, its reason is that of a limit which will free up."""
    limit(holder, setting, deny=deny, max_queue_time="12:00:00" if deny else "00:00:08")
    project.recipe("a", MARK, nodes=2)
    job = lab.run()["a"]
    assert (causes(job), says in job["diagnosis"]["summary"]) == (REFUSED, True), job["diagnosis"]
    assert "PENDING" not in lab.states()


@pytest.mark.parametrize("outage", [False, True], ids=["at once", "after an outage of slurmdbd"])
def test_sacct_tells_of_a_job_that_the_controller_has_forgotten(lab, project, outage):
    lab.configure(sbatch_args=["--hold"])
    project.recipe("a", MARK)
    run = lab.start("run")
    job_id = lab.await_attempt("a", lambda attempt: attempt["slurm_job_id"])["slurm_job_id"]
    run.kill()
    run.wait()
    lab.slurm("scancel", job_id)
    wait_for(lambda: not lab.states() and "CANCELLED" in lab.slurm("sacct", f"--jobs={job_id}", "--format=State"))
    if outage:
        failed = lab.tools / "failed"
        lab.wrap("sacct", f'real "$@" || {{ touch "{failed}"; exit 1; }}')
        lab.control("stop", "dbd")
    try:
        run = lab.start("resume", 1)
        if outage:
            wait_for(lambda: run.poll() is not None or failed.exists())
    finally:
        if outage:
            lab.control("start", "dbd")
    assert causes(lab.finish(run)["a"]) == [("failed", "cancelled")]
