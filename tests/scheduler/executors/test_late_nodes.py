"""No rank starts until every node's agent is up, and a node that fails to start is named and retried."""

from harness import wait_for
from lab import MARK, STEP, causes

PASSED = ("passed", None)
AWAIT_GO = 'until [ -e "$folder/go" ]; do sleep 0.1; done'
ONCE = 'mkdir "$folder/once" 2>/dev/null'


def import_failure(cause):
    """What pyxis, enroot and slurmstepd print, in the words of their sources."""
    lines = [
        "pyxis: child 7 failed with error code: 1",
        "pyxis: failed to import docker image: team/trainer",
        "pyxis: printing enroot log file:",
        "pyxis:     [INFO] Querying registry for permission grant",
        f"pyxis:     {cause}",
        "spank: required plugin spank_pyxis.so: task_init() failed with rc=-1",
        "Failed to invoke spank plugin stack",
    ]
    return "".join(f"echo 'slurmstepd: error: {line}' >&2; " for line in lines) + "exit 1"


def use_runtime(lab, script, **cluster):
    """Stands in for pyxis: each task runs `script` before its agent."""
    runtime = lab.tools / "runtime"
    runtime.write_text(f'#!/bin/sh\nfolder="{lab.tools.parent}"\n{script}\nexec "$@"\n')
    runtime.chmod(0o755)
    lab.wrap(
        "srun",
        f"""for word; do
            shift
            case $word in --container-*) ;; /bin/sh) set -- "$@" "{runtime}" $word ;; *) set -- "$@" "$word" ;; esac
        done
        real "$@\"""",
    )
    lab.configure(container={"runtime": "pyxis", "image": "team/trainer"}, **cluster)


def test_ranks_wait_for_a_late_node_and_the_wait_is_not_the_jobs(lab, project):
    # It is later than the job's limits, by the clock of the agent that waits.
    later = 'until [ -e "$7/node-0.json" ]; do sleep 0.1; done; sleep 4'  # $7 is the attempt's folder.
    use_runtime(lab, f"[ $SLURM_PROCID = 0 ] || {{ {later}; {AWAIT_GO}; }}")
    project.recipe("a", f"{MARK}; {STEP}", nodes=2, time="00:00:03", startup_timeout="00:00:02")
    run = lab.start("run")
    attempt = lab.await_attempt("a", lambda one: "no agent" in (one["waiting_for"] or ""))
    assert attempt["waiting_for"] == f"no agent has started on {attempt['hosts'][1]}"
    assert lab.starts("a") == []
    lab.go()
    assert causes(lab.finish(run)["a"]) == [PASSED]


def test_a_node_that_is_too_late_is_named_and_avoided(lab, project):
    use_runtime(lab, f"[ $SLURM_PROCID = 0 ] && {ONCE} && exec sleep 1000", time_margin="00:00:01", grace="00:00:02")
    project.recipe("a", MARK, nodes=2)
    job = lab.run()["a"]
    first, *_, last = job["attempts"]
    host, diagnosis = first["hosts"][0], first["diagnosis"]
    assert causes(job)[0] == ("lost", "node_failure")
    assert 1 not in lab.starts("a")
    assert (diagnosis["hosts"], last["avoided_hosts"]) == ([host], [host])
    assert diagnosis["summary"].startswith(f"no agent had started on {host} after")
    assert "enroot import" in diagnosis["advice"]
    assert "time_margin" in diagnosis["advice"]


def test_a_failed_import_is_blamed_on_its_node_and_not_on_one_that_is_slow(lab, project):
    fail = import_failure("zstd: error 70 : Write error : cannot write block : No space left on device")
    use_runtime(lab, f'[ -e "$folder/go" ] || case $SLURM_PROCID in 1) {fail} ;; 2) exec sleep 1000 ;; esac')
    lab.wrap("scancel", f'real "$@"; touch "{lab.tools.parent}/go"')
    project.recipe("a", MARK, nodes=3)
    job = lab.run()["a"]
    host, diagnosis = job["attempts"][0]["hosts"][1], job["attempts"][0]["diagnosis"]
    assert (causes(job), lab.starts("a")) == ([("lost", "node_failure"), PASSED], [2])
    assert diagnosis["hosts"] == [host]
    assert diagnosis["summary"].startswith(f"the image could not be imported on {host}: ")
    assert diagnosis["summary"].endswith("No space left on device")
    assert [one["diagnosis"] for one in project.json("retriage", 1, "--dry-run")["attempts"]] == [diagnosis]


def test_an_import_that_fails_everywhere_is_retried_unless_the_image_is_wrong(lab, project):
    url = "[ERROR] URL https://registry.example/v2/team/trainer/manifests/latest returned error code:"
    busy, wrong = import_failure(f"{url} 503 Service Unavailable"), import_failure(f"{url} 404 Not Found")
    use_runtime(lab, f"if {ONCE}; then {busy}; fi; {wrong}")
    project.recipe("a", MARK)
    job = lab.run("--retries", 3)["a"]
    assert causes(job) == [("failed", "environment")] * 2
    assert job["diagnosis"]["summary"].endswith("404 Not Found")
    assert "credentials" in job["diagnosis"]["advice"]


def test_a_cancel_ends_the_wait(lab, project):
    use_runtime(lab, "[ $SLURM_PROCID = 0 ] || exec sleep 1000")
    project.recipe("a", MARK, nodes=2)
    run = lab.start("run")
    wait_for(lambda: list(lab.work.glob("*/attempts/*/node-0.json")))
    assert lab.call("cancel", 1).returncode == 0
    assert (causes(lab.finish(run)["a"]), lab.starts("a")) == ([("cancelled", None)], [])
