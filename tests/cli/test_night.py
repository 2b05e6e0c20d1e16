"""Retries, excluded hosts, the order of jobs, the hold and the budget, which are the same on every executor."""

import pytest
from harness import by_name, problems, refusal

ECC = "echo 'RuntimeError: CUDA error: uncorrectable ECC error encountered'; exit 1"
NO_MODULE = "echo \"ModuleNotFoundError: No module named 'te'\"; exit 1"


def test_a_hardware_fault_is_retried_elsewhere_and_its_attempt_is_kept(project):
    project.configure(gpus_per_node=1)
    project.recipe("flaky", f"[ $MESHCI_ATTEMPT$RANK != 11 ] || {{ {ECC}; }}", nodes=2)
    done = project.call("run")
    job = by_name(project.json("show", 1))["flaky"]
    assert (done.returncode, job["passed_on_retry"], job["diagnosis"]) == (0, True, None)
    assert [attempt["hosts"] for attempt in job["attempts"]] == [["node01", "node02"], ["node01", "node03"]]
    assert "flaky passed on retry. Attempt 1 met GPU hardware on node02" in done.stdout
    assert (project.log("flaky"), len(project.log("flaky", "--attempt", 1))) == ([], 1)
    assert "its attempts are 1 to 2" in refusal(project.call("logs", 1, "flaky", "--attempt", 3))


def test_only_what_could_pass_is_retried_and_only_so_often(project):
    project.configure(gpus_per_node=1)
    project.recipe("ecc", ECC)
    project.recipe("illegal", "echo 'RuntimeError: CUDA error: an illegal memory access was encountered'; exit 1")
    project.recipe("nan", "echo 'step 1 | loss nan'")
    project.recipe("oom", "echo 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB'; exit 1")
    for words, attempts in (([], 2), (["--retries", 0], 1), (["--retries", 2], 3)):
        jobs = project.run(*words).values()
        assert [(job["status"], len(job["attempts"])) for job in jobs] == [("failed", attempts)] + [("failed", 1)] * 3


def test_a_host_that_fails_several_jobs_is_excluded_and_reported(project):
    project.configure(gpus_per_node=1, max_jobs=1, exclude_after=2)
    for name in "ab":
        project.recipe(name, f"[ $MESHCI_ATTEMPT = 2 ] || {{ {ECC}; }}")
    project.recipe("c", "true")
    assert "node01 of cluster c is excluded until" in project.call("run").stdout
    later = project.json("run", "--job", "c")
    assert [(one["host"], one["reason"]) for one in later["excluded_hosts"]] == [("node01", "GPU hardware in a, b")]
    assert later["jobs"][0]["attempts"][0]["hosts"] == ["node02"]


def test_touched_jobs_go_first_and_then_small_ones(project):
    def order():
        (project.marks / "order").unlink(missing_ok=True)
        project.run()
        return (project.marks / "order").read_text().split()

    project.configure(max_jobs=1)
    note = '[ $RANK != 0 ] || echo $MESHCI_JOB >> "$MARKS/order"'
    for name, nodes in (("a", 3), ("b", 2), ("c", 1)):
        project.recipe(name, note, nodes=nodes)
    project.commit()
    assert order() == ["c", "b", "a"]
    project.recipe("a", note, nodes=4)
    project.commit()
    project.write("README", "")
    project.commit()
    assert order() == ["a", "c", "b"]


def test_large_jobs_are_held_after_small_ones_die_alike(project):
    project.configure(gpus_per_node=1)
    for name in "abc":
        project.recipe(name, NO_MODULE)
    project.recipe("large", NO_MODULE, nodes=4, time="02:00:00")
    done = project.call("run")
    assert done.returncode == 1
    assert "Holding 1 larger job saved up to 8 GPU-hours" in done.stdout
    large = by_name(project.json("show", 1))["large"]
    assert (large["status"], large["withheld"], large["attempts"]) == ("skipped", "held", [])
    assert project.run("--hold-after", 0)["large"]["status"] == "failed"


def test_a_budget_leaves_out_what_does_not_fit(project):
    project.write("meshci.yaml", "scopes: {nightly: {recipes: [recipes/*], gpu_hours: 1.5}}")
    for name, time in (("a", "01:00:00"), ("b", "01:00:00"), ("long", "02:00:00")):
        project.recipe(name, "true", time=time)
    assert [job["withheld"] for job in project.run().values()] == [None, None, "over_budget"]
    assert "of 1.5 GPU-hours were used, and 1 job did not fit" in project.call("show", 1).stdout
    assert project.run("--gpu-hours", 3)["long"]["status"] == "passed"


def test_a_time_limit_is_suggested_from_history(project):
    project.recipe("a", "true", time="04:00:00")
    for _ in range(3):
        assert problems(project.plan()["a"]) == []
        project.run()
    job = project.plan()["a"]
    assert problems(job) == [("warning", "time_limit_unfit")]
    assert job["problems"][0]["fix"].startswith('set ci.time to "00:0')


def test_a_job_above_the_cap_is_blocked(project):
    project.configure(max_nodes=2)
    project.recipe("a", "true", nodes=3)
    assert problems(project.plan()["a"]) == [("error", "cluster_too_small")]


@pytest.mark.parametrize(
    ("cluster", "says"),
    [
        ({"sbatch_args": ["--mem 0"]}, "has '--mem 0', which is not one option"),
        ({"sbatch_args": ["-N2"]}, "set ci.nodes in the recipe"),
        ({"sbatch_args": ["--job=x"]}, "has --job-name, which is meshci's to decide"),
        ({"sbatch_args": ["--mem=0 --exclusive"]}, "which is not one option"),
        ({"srun_args": ["--export=NONE"]}, "pass_env"),
        ({"gpu_request": "gress"}, "gpu_request: gres"),
        ({"container": {"runtime": "pyxis"}}, "container.image is missing"),
        ({"container": {"image": "i", "mounts": ["data"]}}, "not one absolute path"),
        ({}, "cluster c uses Slurm, and sbatch is not on PATH"),
    ],
)
def test_a_slurm_cluster_that_cannot_be_used(project, cluster, says):
    project.configure(executor="slurm", **cluster)
    project.recipe("a", "true")
    assert says in refusal(project.call("run", env={"PATH": "/nowhere"}))
    assert not project.state.exists()
