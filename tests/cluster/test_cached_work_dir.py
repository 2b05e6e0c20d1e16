"""A work_dir on a network file system, of which each host has its own cache."""

import json

import pytest
from harness import blame, wait_for
from lab import GATED, MARK, STEP, causes, running_cluster, running_lab

PASSED = [("passed", None)]
CACHE_S = 5


@pytest.fixture(scope="module")
def module_slurm():
    with running_cluster(shared=CACHE_S) as folder:
        yield folder


def test_each_host_has_its_own_cache(project):
    """Without this, the other tests here would show nothing."""
    with running_lab(project, shared=3600) as lab:
        file = lab.folder / "shared/file"
        lab.control("on", "node01", "test", "!", "-e", file)
        lab.control("on", "node02", "touch", file)
        lab.control("on", "node03", "test", "-e", file)
        lab.control("on", "node01", "test", "!", "-e", file)


def test_the_doctor_passes(lab):
    doctor = lab.call("doctor")
    assert doctor.returncode == 0, doctor.stdout


def test_no_line_or_file_is_lost_and_no_verdict_is_early(lab, project):
    project.recipe("quick", f'seq 20000; {STEP}; echo $RANK | tee new.$RANK >"$MESHCI_OUTPUT_DIR/$RANK"', nodes=2)
    project.recipe("raises", f"{STEP}; [ $RANK != 3 ] || {{ echo 'KeyError: 1'; exit 1; }}; sleep 1000", nodes=2)
    project.recipe("probe", None, nodes=2, probe="ep-parity")
    jobs = lab.run()
    assert [causes(jobs[name]) for name in ("quick", "probe")] == [PASSED, PASSED]
    assert (causes(jobs["raises"]), blame(jobs["raises"])) == ([("failed", "code_error")], ("code_error", 3))
    assert len(project.log("quick")) == 4 * 20001
    (kept,) = (lab.folder / "export" / lab.work.name).glob("*/jobs/quick/1")
    files = {str(path.relative_to(kept)): path.read_text() for path in kept.rglob("*") if path.is_file()}
    assert files == {f"{name}{rank}": f"{rank}\n" for name in ("added/new.", "output/quick/") for rank in range(4)}


def test_a_job_that_fails_before_any_cache_expires_keeps_its_cause(project):
    """The driver has looked for the job's files while it was in the queue, and has been told that there are none."""
    with running_lab(project, shared=30) as lab:
        lab.configure(sbatch_args=["--hold"])
        project.recipe("a", "echo 'KeyError: 1'; exit 1")
        run = lab.start("run")
        held = lab.await_attempt("a", lambda attempt: "JobHeld" in (attempt["waiting_for"] or ""))
        lab.slurm("scontrol", "release", held["slurm_job_id"])
        assert causes(lab.finish(run)["a"]) == [("failed", "code_error")]


def test_a_hang_is_examined_on_every_node(lab, project):
    hang = f'exec 9>"$MARKS/../lock"; [ $RANK != 3 ] || {{ flock 9; {STEP}; touch "$MARKS/held"; exec sleep 1000; }}'
    wait = 'until [ -e "$MARKS/held" ]; do sleep 0.1; done; exec flock 9'
    project.recipe("a", f"{hang}; {STEP}; {wait}", nodes=2, stall_timeout="00:00:10")
    assert blame(lab.run()["a"]) == ("watchdog_timeout", 3)


def test_a_cancel_reaches_every_rank(lab, project):
    project.recipe("a", GATED, nodes=2)
    run = lab.start("run")
    project.await_marks(4)
    assert lab.call("cancel", 1).returncode == 0
    assert causes(lab.finish(run)["a"]) == [("cancelled", None)]
    wait_for(lambda: not project.processes())


def test_a_file_server_that_is_away_holds_up_only_its_own_cluster(project, tmp_path):
    with running_lab(project, shared=CACHE_S) as lab:
        settings = json.loads((project.tree / "meshci.yaml").read_text())
        settings["clusters"]["c"]["default"] = True
        settings["clusters"]["here"] = {"executor": "local", "max_jobs": 1, "work_dir": str(tmp_path / "work")}
        project.write("meshci.yaml", json.dumps(settings))
        project.recipe("far", f'{GATED}; until [ -e "$MARKS/../back" ]; do sleep 0.2; done', nodes=2)
        project.recipe("first", GATED, cluster_tag="here")
        project.recipe("second", MARK, cluster_tag="here", time="02:00:00")
        run = lab.start("run")
        project.await_marks(5)
        lab.control("cut", "files")
        lab.await_attempt("far", lambda attempt: "work_dir" in (attempt["waiting_for"] or ""))
        lab.go()
        lab.await_attempt("second", lambda attempt: attempt["status"] == "passed")
        lab.control("join", "files")
        (tmp_path / "back").touch()
        jobs = lab.finish(run)
    assert ([causes(job) for job in jobs.values()], jobs["far"]["metrics"]["steps"]) == ([PASSED] * 3, 2)
