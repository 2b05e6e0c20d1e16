"""Nothing runs twice and nothing is lost, whatever befalls the driver or Slurm."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import blame, wait_for
from lab import GATED, MARK, STEP, causes, running_lab

PASSED = ("passed", None)


def assert_ran_once(lab, jobs):
    for name, job in jobs.items():
        assert (causes(job), lab.starts(name), job["metrics"]["steps"]) == ([PASSED], [1], 2), name


def kill(driver):
    driver.kill()
    driver.wait()


def test_the_driver_is_killed_around_each_of_its_calls(lab, project):
    """The first driver dies before its first call of Slurm, the second after it, and so on, until one gets through."""
    fuse = lab.tools / "fuse"
    burn = f'left=$(cat "{fuse}"); echo $((left - 1)) > "{fuse}"; [ $left != 0 ] || {{ kill -9 $PPID; exit 1; }}'
    for command in ("sbatch", "squeue"):
        lab.wrap(command, f'{burn}; real "$@"; status=$?; {burn}; exit $status')
    lab.configure(max_jobs=2)
    for name in "abc":
        project.recipe(name, f"{STEP}; {MARK}; {STEP}", nodes=2)
    lives = 0
    while True:
        fuse.write_text(str(lives))
        done = lab.call("resume", 1) if lives else lab.call("run")
        if done.returncode != -signal.SIGKILL:
            break
        lives += 1
    assert lives >= 4  # The fourth is killed between its sbatch and the storing of the id.
    assert_ran_once(lab, lab.jobs())
    assert len(lab.states()) == 3


@pytest.mark.parametrize("complaint", ["Socket timed out on send/recv operation", "the site's wrapper broke"])
def test_sbatch_fails_and_yet_submitted(lab, project, complaint):
    lab.wrap("sbatch", f'real "$@" >/dev/null; echo "sbatch: error: {complaint}" >&2; exit 1')
    project.recipe("a", GATED)
    lab.go()
    assert_ran_once(lab, lab.run())
    assert lab.states() == ["COMPLETED"]


def test_of_three_jobs_for_one_attempt_only_one_runs_the_command(lab, project):
    lab.wrap("sbatch", 'real --hold "$@" >/dev/null; real "$@" >/dev/null; real "$@"')
    project.recipe("a", GATED)
    run = lab.start("run")
    wait_for(lambda: sorted(lab.states()) in (["CANCELLED", "COMPLETED", "RUNNING"], ["CANCELLED"] * 2 + ["RUNNING"]))
    lab.go()
    assert_ran_once(lab, lab.finish(run))


def test_the_controller_is_down_while_one_job_runs_and_one_is_to_be_submitted(project):
    with running_lab(project, "MessageTimeout=3") as lab:
        lab.configure(max_jobs=1, grace="00:00:01")
        project.recipe("a", GATED)
        project.recipe("b", GATED)
        run = lab.start("run")
        project.await_marks(2)
        lab.slurm("scontrol", "shutdown", "slurmctld")
        lab.await_attempt("a", lambda attempt: "squeue failed" in (attempt["waiting_for"] or ""))
        lab.go()
        lab.await_attempt("b", lambda attempt: "squeue failed" in (attempt["waiting_for"] or ""))
        assert lab.jobs()["a"]["status"] == "passed"
        lab.control("stop", "ctld")
        lab.control("start", "ctld")
        assert_ran_once(lab, lab.finish(run))


@pytest.mark.own_slurm
def test_the_controller_loses_a_job_and_gives_its_id_to_another(lab, project):
    lab.configure(grace="00:00:01")
    lab.wrap("sbatch", f'[ -e "{lab.tools}/lost" ] || set -- --hold "$@"; real "$@"')
    project.recipe("a", GATED)
    run = lab.start("run")
    lost = lab.await_attempt("a", lambda attempt: attempt["slurm_job_id"])["slurm_job_id"]
    project.suspend(run)
    (lab.tools / "lost").touch()
    lab.control("stop", "ctld")
    for saved in (lab.folder / "state").glob("job_state*"):
        saved.unlink()  # As if it had died before it saved the job.
    lab.control("start", "ctld")
    assert lab.occupy(1) == str(lost)
    run.send_signal(signal.SIGCONT)
    assert causes(lab.finish(run)["a"]) == [("lost", "node_failure"), PASSED]
    assert lab.starts("a") == [2]
    assert lab.states() == ["RUNNING", "COMPLETED"]


@pytest.mark.parametrize("node", [0, 1], ids=["the batch host", "another node"])
@pytest.mark.own_slurm
def test_a_node_is_lost(lab, project, node):
    project.recipe("a", GATED, nodes=2)
    run = lab.start("run")
    project.await_marks(4)
    host = lab.await_attempt("a", lambda attempt: attempt["started_at"])["hosts"][node]
    lab.control("stop", host)
    lab.slurm("scontrol", "update", f"nodename={host}", "state=down", "reason=test")  # As SlurmdTimeout would.
    job = lab.finish(run)["a"]
    first, second = job["attempts"]
    assert causes(job) == [("lost", "node_failure"), PASSED]
    assert (first["slurm_state"], first["diagnosis"]["hosts"], second["avoided_hosts"]) == ("NODE_FAIL", [host], [host])
    assert lab.starts("a") == [1, 2]
    assert project.processes() == []


def test_a_killed_agent_does_not_leave_its_peers_waiting(lab, project):
    project.recipe(
        "a",
        f"{MARK}; [ $MESHCI_ATTEMPT = 2 ] || {{ [ $RANK = 0 ] || kill -9 $PPID; sleep 1000; }}",
        nodes=2,
        nproc_per_node=1,
    )
    job = lab.run()["a"]
    assert causes(job) == [("lost", "node_failure"), PASSED]
    assert job["attempts"][0]["hosts"][1] not in job["attempts"][1]["hosts"]
    assert project.processes() == []


@pytest.mark.own_slurm
def test_a_controller_that_is_away_as_a_job_begins_costs_it_only_a_retry(lab, project):
    away = "echo 'srun: error: Unable to confirm allocation for job 1: Unable to contact slurm controller'; return 1"
    lab.configure(setup=[f'[ "$SLURM_JOB_ID" != 1 ] || srun() {{ {away}; }}'])
    project.recipe("a", "true")
    assert causes(lab.run()["a"]) == [("failed", "network"), PASSED]


@pytest.mark.own_slurm
def test_a_spool_that_is_emptied_is_a_lost_node(lab, project):
    project.recipe("a", "true", launcher="node")
    emptied = f'for spool in "{lab.work}"/*/attempts/*/*.spool; do : >"$spool"; done'
    lab.configure(setup=[f'[ "$SLURM_JOB_ID" != 1 ] || srun() {{ command srun "$@"; {emptied}; }}'], grace="00:00:02")
    lab.wrap("sbatch", 'real "$@"; [ -e "$0.once" ] || { touch "$0.once"; kill -9 $PPID; }')  # It must read nothing.
    lab.call("run")
    wait_for(lambda: lab.states() == ["COMPLETED"])
    assert causes(lab.finish(lab.start("resume", 1))["a"]) == [("lost", "node_failure"), PASSED]


def test_a_full_work_dir_is_waited_out_and_costs_no_job(project, small_disk):
    with running_lab(project) as lab:
        lab.configure(work_dir=str(small_disk), max_jobs=1)
        for name in "abc":
            project.recipe(name, GATED)
        run = lab.start("run")
        project.await_marks(2)
        ballast = small_disk / "ballast"
        # What a's folder gives back when it ends is taken too.
        filler = subprocess.Popen(
            ["sh", "-c", 'while :; do cat /dev/zero >>"$0"; sleep 0.01; done', ballast], stderr=subprocess.DEVNULL
        )
        try:
            wait_for(lambda: shutil.disk_usage(small_disk).free == 0)
            lab.go()
            lab.await_attempt("b", lambda attempt: "No space left" in (attempt["waiting_for"] or ""))
        finally:
            filler.kill()
            filler.wait()
        ballast.unlink()
        assert [job["status"] for job in lab.finish(run).values()] == ["passed"] * 3


def submit_held_and_leave(lab):
    """Leaves Slurm a job that is held, and no driver. Returns the attempt's folder."""
    lab.wrap("sbatch", '[ ! -e "$0.id" ] || { real "$@"; exit; }; real --hold "$@" >"$0.id"; kill -9 $PPID')
    lab.call("run")
    return Path(lab.slurm("squeue", "--noheader", "--format=%Z"))


def release_and_await_its_end(lab):
    lab.slurm("scontrol", "release", (lab.tools / "sbatch.id").read_text().strip())
    wait_for(lambda: lab.states() in (["FAILED"], ["COMPLETED"]))


def test_a_job_that_met_a_full_work_dir_is_retried_though_there_is_room_again(project, small_disk):
    with running_lab(project) as lab:  # A lab sees only the disks that were mounted before it.
        lab.configure(work_dir=str(small_disk), grace="00:00:02")
        project.recipe("a", STEP)
        submit_held_and_leave(lab)
        subprocess.run(["cp", "/dev/zero", small_disk / "ballast"], capture_output=True, check=False)
        release_and_await_its_end(lab)
        (small_disk / "ballast").unlink()
        assert causes(lab.finish(lab.start("resume", 1))["a"]) == [("failed", "storage"), PASSED]


def test_a_job_that_could_not_make_its_claim_is_retried(lab, project):
    lab.configure(grace="00:00:02")
    project.recipe("a", STEP)
    folder = submit_held_and_leave(lab)
    away = folder.rename(folder.with_name("away"))
    release_and_await_its_end(lab)
    away.rename(folder)
    assert causes(lab.finish(lab.start("resume", 1))["a"]) == [("failed", "environment"), PASSED]


def test_a_set_up_line_that_exits_without_a_word_is_not_taken_for_a_full_disk(lab, project):
    lab.configure(setup=["exit 1"], grace="00:00:02")
    project.recipe("a", STEP)
    assert causes(lab.run()["a"]) == [("failed", "environment")]


def test_preemption_is_retried_even_if_the_job_exits_0(lab, project):
    project.recipe("plain", GATED, nodes=2)
    project.recipe("polite", f"trap 'exit 0' TERM; {GATED}", nodes=2)
    run = lab.start("run")
    project.await_marks(8)
    urgent = lab.occupy(4, "--partition=urgent")
    wait_for(lambda: lab.states()[:2] == ["PREEMPTED"] * 2)
    lab.slurm("scancel", urgent)
    for name, job in lab.finish(run).items():
        assert (causes(job), lab.starts(name)) == ([("failed", "preempted"), PASSED], [1, 2])


@pytest.mark.own_slurm
def test_a_job_that_ends_within_its_grace_time_was_preempted(lab, project):
    lab.slurm("scontrol", "update", "PartitionName=ci", "GraceTime=100")
    # Longer than the agent waits for a rank that it has stopped itself.
    project.recipe(
        "saving", f"""trap 'trap "" TERM; sleep 7; touch "$MARKS/../saved"; exit 0' TERM; {GATED}""", nodes=2
    )
    project.recipe("polite", f"trap 'exit 0' TERM; {GATED}")
    project.recipe("plain", GATED)
    run = lab.start("run")
    project.await_marks(8)
    urgent = lab.occupy(4, "--partition=urgent")
    wait_for(lambda: set(lab.states()[:3]) <= {"FAILED", "COMPLETED", "PREEMPTED"})  # Slurm 24.11 gives the last.
    lab.slurm("scancel", urgent)
    assert [causes(job) for job in lab.finish(run).values()] == [[("failed", "preempted"), PASSED]] * 3
    assert (project.marks.parent / "saved").exists()


def test_a_warning_signal_is_for_the_ranks_alone(lab, project):
    project.recipe("a", f"""trap 'touch "$MARKS/../go"' USR1; {GATED}""")
    run = lab.start("run")
    project.await_marks(2)
    lab.slurm("scancel", "--signal=USR1", lab.await_attempt("a", lambda one: one["slurm_job_id"])["slurm_job_id"])
    assert causes(lab.finish(run)["a"]) == [PASSED]


def test_scancel_from_outside_is_respected(lab, project):
    lab.occupy(3)
    project.recipe("running", GATED)
    project.recipe("pending", GATED, nodes=2)
    run = lab.start("run")
    project.await_marks(2)
    lab.slurm(
        "scancel",
        *(lab.await_attempt(name, lambda one: one["slurm_job_id"])["slurm_job_id"] for name in ("pending", "running")),
    )
    assert [causes(job) for job in lab.finish(run).values()] == [[("failed", "cancelled")]] * 2


def test_jobs_that_slurm_has_forgotten(project):
    with running_lab(project, "MinJobAge=2") as lab:
        lab.configure(max_nodes=99)
        project.recipe("passes", GATED)
        project.recipe("raises", f"{GATED}; echo 'KeyError: 1'; exit 1")
        project.recipe("stopped", f"{MARK}; sleep 1000")
        project.recipe("waits", MARK, nodes=4)
        run = lab.start("run")
        project.await_marks(6)
        ids = [
            lab.await_attempt(name, lambda one: one["slurm_job_id"])["slurm_job_id"] for name in ("waits", "stopped")
        ]
        kill(run)
        lab.slurm("scancel", *ids)
        lab.go()
        wait_for(lambda: not lab.states())
        jobs = lab.finish(lab.start("resume", 1))
    assert_ran_once(lab, {"passes": jobs["passes"]})
    assert causes(jobs["raises"]) == [("failed", "code_error")]
    assert causes(jobs["stopped"]) == [("failed", "cancelled")]  # From its own output.
    assert causes(jobs["waits"]) == [("failed", "cancelled")]  # From sacct.


def test_a_cgroup_oom_inside_a_step_is_not_retried(project):
    if os.geteuid() != 0 or not Path("/sys/fs/cgroup/memory").is_dir():
        pytest.skip("needs root and cgroup v1, for Slurm to limit memory without systemd")
    if len(Path("/proc/swaps").read_text().splitlines()) > 1:
        pytest.skip("with swap, the kernel would not kill the job")
    with running_lab(project, cgroup=True) as lab:
        lab.configure(sbatch_args=["--mem=300"])
        project.recipe("a", f"[ $RANK != 3 ] || exec {sys.executable} -c 'b\"x\" * (1 << 30)'", nodes=2)
        job = lab.run()["a"]
    assert blame(job) == ("host_oom", 3)
    assert [attempt["slurm_state"] for attempt in job["attempts"]] == ["OUT_OF_MEMORY"]
