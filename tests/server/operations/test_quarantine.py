"""Known failures, and the trials that bring their jobs back."""

import contextlib
import sqlite3

import pytest
from harness import by_name, refusal
from training import EVERY_THIRD, add_job, commit_with, curve, turn

WHY = ("--reason", "Upstream's", "--link", "https://example.com/12")


def quarantined(project, *words, **knobs):
    add_job(project, "a")
    commit_with(project, "a", **knobs)
    while project.call("run").returncode == 0:
        pass
    assert project.call("quarantine", "add", "last", "a", *WHY, *words).returncode == 0


def ready(project):
    return [one["job"] for one in project.json("report")["ready_to_enable"]]


def test_a_quarantine_covers_one_signature_until_it_is_lifted(project):
    quarantined(project, lacks="known")
    (entry,) = project.json("quarantine", "list")["quarantines"]
    assert (entry["owner"], entry["link"], entry["status"]) == ("a-team", WHY[3], "active")
    for lacks, status, cover in (("known", "passed", entry["id"]), ("other", "failed", None)):
        commit_with(project, "a", lacks=lacks)
        pipeline = project.json("run")
        job = by_name(pipeline)["a"]
        assert (pipeline["status"], job["status"], job["covered_by"]) == (status, "failed", cover)

    commit_with(project, "a", lacks="known")
    project.call("quarantine", "lift", entry["id"])
    assert project.call("run").returncode == 1
    assert [project.call("show", pipeline).returncode for pipeline in (1, 2)] == [1, 0]
    assert project.json("quarantine", "list")["quarantines"] == []


def test_it_covers_an_incidents_other_jobs_and_replaces_another_only_if_asked(project):
    for name in "abc":
        add_job(project, name)
        turn(project, name, lacks="known")
    project.commit()
    project.run()
    project.call("retry", 1, "--job", "a")
    add = ("quarantine", "add", "last", "a")
    assert "failing in the same way: b, c." in project.call(*add, *WHY).stdout
    assert "matches 'd'" in refusal(project.call(*add, *WHY, "--also", "d"))
    other = (*add, "--reason", "Mine", "--link", "AM-2", "--also", "*")
    assert "already in quarantine 1, of a-team: Upstream's" in refusal(project.call(*other))
    assert [one["job"] for one in project.json("quarantine", "list")["quarantines"]] == ["a"]

    project.call("quarantine", "add", 1, "b", *other[4:])
    reasons = {one["job"]: one["reason"] == "Mine" for one in project.json("quarantine", "list")["quarantines"]}
    assert reasons == {"a": False, "b": True, "c": True}

    project.call(*other, "--replace")
    listed = project.json("quarantine", "list")["quarantines"]
    assert [(one["owner"], one["reason"]) for one in listed] == [(f"{name}-team", "Mine") for name in "abc"]
    assert project.call("run").returncode == 0
    project.call("quarantine", "lift", listed[0]["id"])
    assert "of a-team, lifted on" in project.call("show").stdout


@pytest.mark.parametrize(
    ("golden", "known", "alike", "worse"),
    [
        ({}, {"mem": 60}, {"mem": 62}, {"mem": 79}),
        ({}, {"loss": 7}, {"loss": 7.5}, {"loss": 11}),
        ({}, {"lacks": "known"}, {"lacks": "known", "steps": 3}, {"lacks": "known", "loss": 9}),
        ({"loss": float("nan")}, {}, {}, {"steps": 0}),
    ],
)
def test_it_does_not_cover_worse_numbers_under_the_same_signature(project, golden, known, alike, worse):
    project.write("a.jsonl", curve(**golden))
    project.set_scope(ci={"golden": "a.jsonl"})
    quarantined(project, **known)
    commit_with(project, "a", **alike)
    assert project.call("run").returncode == 0
    commit_with(project, "a", **worse)
    assert project.call("run").returncode == 1
    assert "worse than the run that quarantine 1 covers" in project.call("report").stdout
    project.call("retriage")
    assert len({by_name(project.json("show", night))["a"]["diagnosis"]["signature"] for night in (1, 3)}) == 1


@pytest.mark.parametrize("known", [{"loss": 2.5}, {"lacks": "known"}])
def test_on_another_branch_it_covers_only_the_same_numbers(project, known):
    project.write("a.jsonl", curve())
    project.set_scope(ci={"golden": "a.jsonl"})
    quarantined(project, **known)
    project.git("switch", "--create", "r1.0")
    assert project.call("run").returncode == 0
    for golden, loss in ((2, 2.3), (9, 8.6), (9, 5)):
        project.write("a.jsonl", curve(loss=golden))
        commit_with(project, "a", **{**known, "loss": loss})
        assert project.call("run").returncode == 1
        assert "the run that quarantine 1 covers" in project.call("report").stdout

    project.call("quarantine", "add", "last", "a", *WHY)
    for branch, cover in (("r1.0", 2), ("main", 1)):
        project.git("switch", branch)
        assert project.run()["a"]["covered_by"] == cover


def test_its_job_runs_every_night_and_is_fixed_only_on_its_own_branch(project):
    project.set_scope(trials={"passes": 1, "gpu_hours": 0.01})
    quarantined(project, lacks="known")
    project.git("switch", "--create", "fix")
    commit_with(project, "a")
    assert (project.run()["a"]["status"], ready(project)) == ("passed", [])
    project.run("--branch", "main")
    assert ready(project) == ["a"]


def test_it_gives_notice_and_then_expires(project):
    quarantined(project, "--days", 2, lacks="known")
    assert project.call("run").returncode == 0
    assert "its quarantine expires on" in project.call("report").stdout
    with contextlib.closing(sqlite3.connect(project.state / "meshci.db")) as database, database:
        database.execute("UPDATE quarantines SET expires_at = (SELECT max(ended_at) FROM pipelines)")
    assert project.call("run").returncode == 1
    assert "its quarantine expired on" in project.call("report").stdout


def test_it_needs_a_failure_an_owner_and_a_day_to_come(project):
    project.recipe("good", "true")
    project.recipe("bad", "false")
    project.run()
    assert "no failure" in refusal(project.call("quarantine", "add", "last", "good", *WHY))
    assert "owner" in refusal(project.call("quarantine", "add", "last", "bad", *WHY))
    for day in ("2020-01-01", "2099-02-30", "soon"):
        refusal(project.call("quarantine", "add", "last", "bad", *WHY, "--owner", "ana", "--until", day))
    assert project.json("quarantine", "list", "--all")["quarantines"] == []


def test_a_flaky_job_has_its_rate_and_is_not_called_fixed_by_luck(project):
    project.set_scope(trials={"passes": 2})
    quarantined(project, lacks=EVERY_THIRD)
    (flaky,) = project.json("flaky")["flaky"]
    assert (flaky["job"], flaky["failures"], flaky["runs"]) == ("a", 1, 3)
    assert [project.run()["a"]["status"] for _ in range(2)] == ["passed", "passed"]
    assert ready(project) == []


def test_a_known_issue_is_tried_on_its_schedule_and_then_in_every_run_until_it_is_fixed(project):
    project.set_scope(trials={"every": 3, "passes": 2})
    add_job(project, "other")
    add_job(project, "a", known_issue_id="AM-1")
    commit_with(project, "a", lacks="known")
    story = []
    for night in range(1, 9):
        if night == 5:
            commit_with(project, "a")
        pipeline = project.json("run")
        assert (pipeline["status"], pipeline["incidents"]) == ("passed", [])
        story.append(by_name(pipeline).get("a", {"status": "-"})["status"] + "!" * len(ready(project)))
    assert story == ["-", "-", "failed", "-", "-", "passed", "passed!", "-!"]
    assert "fixed: enable it again" in project.call("report").stdout


def test_trials_take_turns_within_their_budget(project):
    project.set_scope(trials={"every": 1, "gpu_hours": 1.5})
    add_job(project, "other")
    for name in "ab":
        add_job(project, name, known_issue_id="AM-1", time="30:00")
        commit_with(project, name, lacks="known")
    assert [sorted(project.run().keys() - {"other"}) for _ in range(3)] == [["a"], ["b"], ["a"]]
