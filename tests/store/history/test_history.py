"""Which runs speak for a branch, and in what order."""

import contextlib
import sqlite3
import subprocess

import pytest
from store.test_released import RELEASES, restore
from training import add_job, commit_with


def nights(project, *lacks):
    add_job(project, "a")
    commits = []
    for one in lacks:
        commits.append(commit_with(project, "a", lacks=one))
        project.run()
    return commits


def run_at(project, commit, *words):
    project.git("checkout", "--detach", commit)
    pipeline = project.json("run", "--branch", "main", *words)
    project.git("checkout", "main")
    return pipeline


def incidents(project):
    listed = project.json("incidents", "--all")["incidents"]
    return [(one["status"], one["first"]["pipeline"], (one["fixed"] or {}).get("pipeline")) for one in listed]


def order(project):
    return [
        point["pipeline"]
        for point in project.json("history", project.json("report")["pipeline"], "a")["metrics"]["last_loss"]
    ]


@pytest.mark.parametrize("words", [(), ("--job", "a")])
def test_a_pass_at_an_older_commit_fixes_nothing_and_is_not_the_night(project, words):
    old, _ = nights(project, "", "gone")
    assert run_at(project, old, *words)["incidents"] == []
    assert (incidents(project), project.json("report")["pipeline"]) == ([("new", 2, None)], 2)
    (incident,) = project.json("run")["incidents"]
    assert (incident["status"], incident["last_good"]["pipeline"]) == ("ongoing", 3)


def test_a_lucky_retry_of_an_old_night_does_not_split_a_live_incident(project):
    old, _ = nights(project, *['$([ -e "$MARKS/luck" ] || echo gone)'] * 2)
    (project.marks / "luck").touch()
    assert run_at(project, old)["status"] == "passed"
    assert (incidents(project), project.json("report", 3)["fixed"]) == ([("ongoing", 1, None)], [])


def test_a_late_failure_at_an_older_commit_is_already_fixed(project):
    nights(project, "")
    between = commit_with(project, "a", lacks="gone")
    nights(project, "")
    run_at(project, between)
    assert incidents(project) == [("fixed", 3, 2)]


def test_a_series_follows_the_commits_whatever_their_dates(project, monkeypatch):
    add_job(project, "a")
    commits = []
    for day in (9, 7, 8, 1):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2024-01-0{day}T12:00:00Z")
        commits.append(project.commit())
    for number in (1, 3, 0, 2, 1):
        run_at(project, commits[number])
    assert order(project) == [3, 1, 5, 4, 2]


def test_shallow_clones_are_ordered_by_their_commits_dates(project, monkeypatch):
    add_job(project, "a")
    for day in (1, 2, 3):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2024-01-0{day}T12:00:00Z")
        project.commit()
        clone = ["git", "clone", "--depth=1", project.tree.as_uri(), project.marks / str(day)]
        subprocess.run(clone, check=True, capture_output=True)
    for day in (1, 3, 2, 1):
        project.run(project.marks / str(day))
    assert order(project) == [1, 4, 3, 2]


def test_a_branch_that_is_reset_or_rewritten_goes_on_from_its_new_head(project):
    good, bad = nights(project, "", "gone")
    project.git("reset", "--hard", good)
    project.run()
    assert (incidents(project), project.json("report")["pipeline"]) == ([("fixed", 2, 3)], 3)
    nights(project, "")
    run_at(project, bad)
    assert (incidents(project), project.json("report")["pipeline"]) == ([("fixed", 2, 3)], 4)


def test_a_checkout_that_is_behind_its_remote_is_not_a_reset(project):
    good, bad = nights(project, "", "gone")
    project.git("update-ref", "refs/remotes/origin/main", bad)
    project.git("reset", "--hard", good)
    project.run()
    assert incidents(project) == [("new", 2, None)]


def test_neither_the_doctor_nor_a_job_on_one_cluster_replaces_the_night(project):
    nights(project, "gone")
    project.call("doctor")
    assert project.json("show", "last")["purpose"] == "doctor"
    assert (incidents(project), project.json("report")["pipeline"]) == ([("new", 1, None)], 1)
    project.run("--cluster", "c", "--job", "a")
    assert project.json("report")["pipeline"] == 1
    project.run("--cluster", "c")
    assert project.json("report")["pipeline"] == 4


@pytest.mark.parametrize(
    ("ci", "words"),
    [
        ({"cluster_tag": "h10O"}, ()),
        ({"known_issue_id": "AM-1"}, ()),
        ({"nodes": 99}, ()),
        ({}, ("--gpu-hours", "0.0001")),
    ],
)
def test_a_job_that_did_not_run_fixes_nothing(project, ci, words):
    add_job(project, "other")
    nights(project, "gone")
    add_job(project, "a", **ci)
    project.commit()
    project.run(*words)
    assert (incidents(project), project.json("report")["fixed"]) == ([("ongoing", 1, None)], [])
    nights(project, "")
    assert incidents(project) == [("fixed", 1, 3)]


def test_another_branchs_flake_is_not_this_ones(project):
    nights(project, "")
    project.git("switch", "--create", "experiment")
    nights(project, '$([ -e "$MARKS/luck" ] || echo gone)')
    (project.marks / "luck").touch()
    project.run()
    assert len(project.json("flaky")["flaky"]) == 1
    project.git("switch", "main")
    nights(project, "gone")
    assert project.json("flaky")["flaky"] == []


def test_an_upgrade_puts_old_retries_and_doctors_runs_in_their_places(project):
    restore(next(one for one in RELEASES if one.name.endswith("schema-6")), project.state)
    with contextlib.closing(sqlite3.connect(project.state / "meshci.db")) as database, database:
        # Pipeline 3 passed at the first night's commit, after the second night.
        database.execute("UPDATE pipelines SET purpose = 'regular', bisection_id = NULL, whole = 1 WHERE id = 3")
        database.execute("UPDATE pipelines SET scope = 'doctor', whole = 1 WHERE id = 5")
        database.execute("UPDATE jobs SET recipe = 'meshci doctor' WHERE pipeline_id = 5")
    assert (project.json("report")["pipeline"], project.json("show", 5)["purpose"]) == (2, "doctor")
