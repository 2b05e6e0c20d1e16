"""Stopping, pausing, reloading, retention, backups and a full disk."""

import json
import os
import shutil
import subprocess

import pytest
from harness import by_name, refusal, wait_for
from server.served import AWAIT_GO

DAY_US = 86_400_000_000


def statuses(service):
    return sorted(job["status"] for job in service.get("pipelines/1/jobs")["jobs"])


def test_an_upgrade_pauses_stops_and_leaves_the_running_job_alone(project, service):
    for name in "ab":
        project.recipe(name, AWAIT_GO, launcher="node", nodes=4)
    service.start().begin()
    project.await_marks(4)
    assert json.loads(service.cli("queue", "pause", "--json").stdout) == {"paused": True, "running_jobs": 1}
    assert "another meshci serves" in refusal(project.call("serve", "--listen", "127.0.0.1:0"))
    service.stop()
    assert project.processes()
    service.start().go()
    wait_for(lambda: statuses(service) == ["passed", "queued"])
    assert service.get("queue") == {"paused": True, "running_jobs": 0}
    project.call("queue", "resume")
    assert (service.ended(1)["status"], len(list(project.marks.iterdir()))) == ("passed", 8)
    assert project.call("run").returncode == 0
    assert all(json.loads(line)["time"] for line in service.log.read_text().splitlines())


def test_clusters_change_only_on_a_reload_and_a_bad_file_changes_nothing(project, service):
    project.recipe("a", "true")
    project.commit()
    service.start(project.tree)
    project.configure(gpus_per_node=1)
    project.recipe("b", "true")
    commit = project.commit()
    project.recipe("uncommitted", "true")
    pipeline = service.ended(service.begin())
    assert (pipeline["commit"], [job["gpus_per_node"] for job in pipeline["jobs"]]) == (commit, [2, 2])
    service.reload()
    project.write("meshci.yaml", "clusters: [")
    service.reload()
    assert service.events("reload_refused")[0]["file"].endswith("meshci.yaml")
    assert service.run()["a"]["gpus_per_node"] == 1


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"secrets": {"A": {"file": "t", "scope": "release"}}}, "scope is not a key"),
        ({"secrets": {"A": {"file": "nowhere"}}}, "names nowhere"),
        ({"schedules": [{"cron": "0 2 * * *", "timezone": "Berlin"}]}, "no time zone 'Berlin'"),
        ({"schedules": [{"cron": "0 2 * * *", "scope": "nigthly"}]}, "the scope 'nigthly'"),
        ({"notify": {"team": [{"email": "a@example.com"}]}}, "needs a mail server"),
        ({"notify": {"team": [{"slack": None}]}}, "no address"),
        ({"git": "https://example.com/a.git"}, "and not both"),
    ],
)
def test_a_fault_in_the_configuration_is_named_with_its_line(project, service, settings, said):
    service.secret("t", "long enough")
    service.configure(settings)
    error = refusal(project.call("serve", "--config", service.file))
    assert (said in error, error.partition("service.yaml:")[2][:1].isdigit()) == (True, True), error


def test_old_files_and_logs_are_removed_and_results_stay(project, service):
    project.recipe("a", "echo 'step 1 | loss 2'; python3 -c 'import gone'", launcher="node")
    service.configure(retention={"files_days": 2, "logs_days": 5})
    service.start()
    for days in (6, 3, 0):
        pipeline = service.ended(service.begin())["id"]
        service.sql(f"UPDATE pipelines SET ended_at = ended_at - {days * DAY_US} WHERE id = {pipeline}")
    for key in ("delivery p old", "told someone"):
        service.sql(
            "INSERT INTO outbox (kind, key, lane, project, payload, created_at, due_at, closed) "
            f"VALUES ('mark', '{key}', '', '', '', 0, 0, 1)"
        )
    service.reload()
    wait_for(lambda: service.events("logs_removed"))
    wait_for(lambda: service.sql("SELECT key FROM outbox WHERE created_at = 0") == [("told someone",)])
    assert (len(list((project.state / "work").iterdir())), len(list(project.state.glob("logs/*/*")))) == (1, 2)
    assert [service.call("GET", f"pipelines/{one}/jobs/a/log").status for one in (1, 2, 3)] == [410, 200, 200]
    project.call("retriage")
    job = by_name(service.get("pipelines/1"))["a"]
    assert (job["diagnosis"]["category"], job["metrics"]["last_loss"]) == ("import_error", 2)


def test_a_backup_taken_while_it_runs_is_restored_whole(project, service, tmp_path):
    project.recipe("done", "echo kept")
    project.recipe("waits", AWAIT_GO, launcher="node")
    service.start().run(jobs=["done"])
    before = service.get("pipelines/1")
    service.begin(jobs=["waits"])
    project.await_marks(1)
    assert project.json("backup", tmp_path / "copy") == {"pipelines": 2, "unfinished": 1, "log_files": 1}
    assert "here already" in refusal(project.call("backup", tmp_path / "copy"))
    assert "here already" in refusal(project.call("restore", tmp_path / "copy"))
    service.go()
    assert service.ended(2)["status"] == "passed"
    service.stop()

    shutil.rmtree(project.state)
    damaged = shutil.copytree(tmp_path / "copy", tmp_path / "damaged")
    shutil.rmtree(damaged / "logs")
    assert "1 of the backup's logs" in refusal(project.call("restore", damaged))
    os.truncate(damaged / "meshci.db", 20_000)
    assert "damaged" in refusal(project.call("restore", damaged))
    assert project.call("restore", tmp_path / "copy").returncode == 0
    assert service.start().get("pipelines/1") == before
    assert service.get("pipelines/1/jobs/done/log")["lines"][0]["text"] == "kept"
    assert (service.get("pipelines/2")["status"], service.run()["waits"]["status"]) == ("cancelled", "passed")


def test_on_a_full_disk_it_refuses_work_and_then_recovers(project, service, small_disk, tmp_path):
    project.state = small_disk / shutil.copytree(project.state, small_disk / "state").name
    project.configure(work_dir=str(tmp_path / "work"))
    project.recipe("a", f"{AWAIT_GO}; seq 50000", launcher="node")
    service.start().begin()
    project.await_marks(1)
    subprocess.run(["cp", "/dev/zero", small_disk / "ballast"], capture_output=True, check=False)
    wait_for(lambda: service.get("/healthz")["status"] == "disk_full")
    assert service.call("POST", "pipelines").status == 507
    service.go()
    wait_for(lambda: service.events("driver_failed"))
    assert service.get("pipelines/1/summary")["status"] == "running"
    (small_disk / "ballast").unlink()
    assert service.ended(1)["status"] == "passed"
    assert project.log("a") == [str(number) for number in range(1, 50001)]
    assert (service.run()["a"]["status"], len(list(project.marks.iterdir()))) == ("passed", 2)


def test_it_runs_a_pipeline_with_a_secret_on_slurm(project, service, lab, monkeypatch):
    monkeypatch.setenv("PATH", lab.path)
    project.recipe("a", 'echo "$TOKEN"', launcher="node", nodes=2)
    project.commit()
    service.configure({"secrets": {"TOKEN": {"file": service.secret("t", "a secret word")}}}, from_git=True)
    assert service.start().run()["a"]["attempts"][0]["slurm_job_id"]
    assert project.log("a") == ["***"] * 2
