"""What a released meshci stored opens whole. Each folder of released/ holds a state directory and what it printed."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest
from harness import by_name, contents, read_only_project

RELEASES = sorted((Path(__file__).parent / "released").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


def restore(release, state):
    shutil.copytree(release / "logs", state / "logs")
    if (release / "work").exists():
        shutil.copytree(release / "work", state / "work")
    with contextlib.closing(sqlite3.connect(state / "meshci.db")) as database:
        database.executescript((release / "meshci.sql").read_text())


def less_new_fields(now, then):
    if isinstance(then, dict):
        return {key: less_new_fields(now[key], value) for key, value in then.items()}
    if isinstance(then, list):
        return [less_new_fields(*pair) for pair in zip(now, then, strict=True)]
    return now


def assert_prints_as_it_did(project, release, documents="documents.json", **options):
    for words, then in json.loads((release / documents).read_text()).items():
        if "markdown" in then:
            # This is prose, which now names a category in words.
            then["markdown"] = then["markdown"].replace("with import_error:", "with import error:")
        assert less_new_fields(project.json(*words.split(), **options), then) == then, words


def test_it_is_upgraded_and_run_in(project, release):
    restore(release, project.state)
    assert_prints_as_it_did(project, release)
    before = project.json("show", 1)
    assert before["rehearsal"] is False

    last = project.json("list")["pipelines"][0]["id"]
    project.recipe("new", None, probe="ep-parity")
    pipeline = project.json("run")
    assert (pipeline["id"], pipeline["status"]) == (last + 1, "passed")
    assert by_name(pipeline)["new"]["probes"]
    assert project.json("show", 1) == before


def test_what_its_jobs_wrote_in_a_snapshot_stays_until_it_is_pruned(project, release):
    restore(release, project.state)
    with contextlib.closing(sqlite3.connect(project.state / "meshci.db")) as database:
        (key,) = database.execute("SELECT key FROM pipelines WHERE id = 1").fetchone()
    weights = project.state / "work" / key / "checkout/weights"
    weights.parent.mkdir(parents=True)
    weights.touch()
    project.recipe("new", "false")
    project.run()
    assert weights.exists()
    project.call("prune", "--files-days", 0)
    assert not weights.exists()


def test_it_is_read_where_it_cannot_be_upgraded(release):
    with read_only_project(lambda project: restore(release, project.state)) as (project, options):
        before = contents(project.state)
        assert_prints_as_it_did(project, release, **options)
        assert contents(project.state) == before


def test_its_failures_are_incidents_and_can_be_diagnosed_again(project, release):
    restore(release, project.state)
    assert [incident["jobs"] for incident in project.json("incidents", 1)["incidents"]] == [["bad"]]
    (attempt,) = project.json("retriage", 1)["attempts"]
    assert attempt["diagnosis"]["ranks"] == attempt["before"]["ranks"]
    assert by_name(project.json("show", 1))["bad"]["diagnosis"] == attempt["diagnosis"]


def test_its_passes_begin_the_history_of_their_metrics(project, release):
    restore(release, project.state)
    with contextlib.closing(sqlite3.connect(project.state / "meshci.db")) as database, database:
        database.execute("UPDATE pipelines SET dirty = 0")
    job = next(job for job in project.json("show", 1)["jobs"] if job["status"] == "passed" and job["metrics"]["steps"])
    (point,) = project.json("history", 1, job["name"])["metrics"]["last_loss"]
    assert point["value"] == job["metrics"]["last_loss"]


@pytest.mark.parametrize("release", [one for one in RELEASES if (one / "work").exists()], ids=lambda path: path.name)
def test_what_its_agents_wrote_while_no_driver_ran_is_taken_in(project, release):
    restore(release, project.state)
    (job,) = project.json("resume", "last")["jobs"]
    assert [attempt["diagnosis"]["category"] for attempt in job["attempts"]] == ["import_error"]
    assert_prints_as_it_did(project, release, "resumed.json")


def add_job_like_late(database, name, status, command, needs=None):
    database.execute(
        "INSERT INTO jobs (pipeline_id, name, recipe, cluster, status, reason, plan, work) "
        "SELECT pipeline_id, :name, recipe, cluster, :status, '', "
        "json_set(plan, '$.name', :name, '$.needs', :needs, '$.nodes', 1, '$.gpus_per_node', 1), "
        "json_set(work, '$.command', :command) FROM jobs WHERE name = 'late'",
        {"name": name, "status": status, "command": command, "needs": needs},
    )


@pytest.mark.parametrize("release", [one for one in RELEASES if (one / "work").exists()], ids=lambda path: path.name)
def test_its_queued_jobs_start_after_the_upgrade(project, release):
    restore(release, project.state)
    with contextlib.closing(sqlite3.connect(project.state / "meshci.db")) as database, database:
        add_job_like_late(database, "base", "passed", "true")
        database.execute(
            "INSERT INTO attempts (job_id, number, key, status, placement, created_at, started_at, ended_at) "
            "VALUES (last_insert_rowid(), 1, 'before', 'passed', '{}', 1, 1, 2)"
        )
        add_job_like_late(database, "queued", "queued", 'cat code; touch added; echo new >"$MESHCI_OUTPUT_DIR/weights"')
        for base in ("base", "queued"):
            add_job_like_late(database, f"after-{base}", "queued", 'cat "$MESHCI_BASE_OUTPUT_DIR/weights"; ls', base)
    # The fixture keeps only the attempt's folder. These are the other files that 0.1.0 had in a workspace.
    (workspace,) = (project.state / "work").iterdir()
    for name, text in (("checkout/code", "code\n"), ("output/base/weights", "old\n"), ("variables.json", "{}")):
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).write_text(text)

    jobs = by_name(project.json("resume", "last"))
    assert [name for name, job in jobs.items() if job["status"] != "passed"] == ["late"]
    assert project.log("queued") == ["code"]
    assert project.log("after-base") == ["old", "code"]
    assert project.log("after-queued") == ["new", "code"]
    assert [(workspace / "output" / name / "weights").read_text() for name in ("base", "queued")] == ["old\n", "new\n"]
