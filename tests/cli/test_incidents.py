"""Incidents over several commits, a project's own rules, and retriage."""

import json
import shutil

from harness import blame, by_name, refusal

RULES = "- {id: shards, category: data_access, pattern: 'Refused: shard', example: 'Refused: shard 1', advice: Ask.}\n"
OOM = """
def backward():
    raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
backward()
"""


def write_recipe(project, name, command, owner="", **settings):
    project.write(f"recipes/{name}.yaml", json.dumps({"ci": {"command": command, "recipe_owner": owner}, **settings}))


def use_rules(project, text):
    project.write("ci/rules.yaml", text)
    settings = json.loads((project.tree / "meshci.yaml").read_text())
    project.write("meshci.yaml", json.dumps({**settings, "triage_rules": "ci/rules.yaml"}))


def test_jobs_broken_by_one_import_are_one_incident_from_new_to_fixed(project):
    for number in range(4):
        project.write(f"moe{number}.py", "import experts\n")
        write_recipe(
            project, f"moe{number}", f"python3 moe{number}.py", f"team{number % 2}", model={"moe": True}, seed=number
        )
    write_recipe(project, "dense", "true", model={"moe": False})
    nights = []
    for experts in ("", "import fused_gone\n", "import fused_gone  # Still.\n", "# Mended.\n"):
        project.write("experts.py", experts)
        project.commit()
        nights.append(project.json("run"))
    commits = [night["commit"] for night in nights]

    assert [[one["status"] for one in night["incidents"]] for night in nights] == [[], ["new"], ["ongoing"], ["fixed"]]
    (incident,) = nights[3]["incidents"]
    assert [incident[when]["commit"] for when in ("last_good", "first", "last", "fixed")] == commits
    assert (incident["jobs"], incident["owners"]) == (["moe0", "moe1", "moe2", "moe3"], ["team0", "team1"])
    assert (incident["failures"], incident["shared_settings"]) == (8, {"model.moe": "true"})
    assert 0 < nights[1]["incidents"][0]["gpu_hours_lost"] < incident["gpu_hours_lost"]

    report = project.call("show", 3).stdout
    assert report.count("  cause ") == 1
    assert "failed: moe0 and 3 other jobs\n" in report
    assert f"ongoing, since pipeline 2 at {commits[1][:8]}" in report
    assert "model.moe=true, which no passing job has" in report
    assert "fixed: import error: ModuleNotFoundError: No module named 'fused_gone'" in project.call("show", 4).stdout

    project.run()
    assert project.json("incidents")["incidents"] == []
    assert project.json("incidents", "--all")["incidents"] == [incident]
    assert project.json("incidents", 2)["incidents"] == nights[1]["incidents"]


def test_uncommitted_work_and_other_branches_fix_nothing(project):
    write_recipe(project, "job", "exit 3")
    project.commit()
    project.run()
    write_recipe(project, "job", "true")
    project.run()
    project.git("checkout", "-b", "other")
    project.commit()
    assert project.json("run")["incidents"] == []
    project.git("checkout", "main")
    (incident,) = project.json("run")["incidents"]
    assert (incident["status"], incident["first"]["pipeline"]) == ("ongoing", 1)


def test_a_deleted_recipe_ends_its_incident_and_one_that_is_left_out_does_not(project):
    write_recipe(project, "good", "true")
    write_recipe(project, "bad", "exit 3")
    project.run()
    project.run("--job", "good")
    assert [one["status"] for one in project.json("incidents")["incidents"]] == ["ongoing"]
    (project.tree / "recipes/bad.yaml").unlink()
    assert [one["status"] for one in project.json("run")["incidents"]] == ["fixed"]


def test_a_projects_rules_apply_to_new_attempts_and_by_retriage_to_old_ones(project):
    project.write("train.py", "class Refused(Exception): pass\nraise Refused('shard 7')\n")
    write_recipe(project, "job", 'test "$RANK" = 0 || python3 train.py')
    assert blame(project.run()["job"]) == ("code_error", 1)
    assert [one["changed"] for one in project.json("retriage")["attempts"]] == [False]

    use_rules(project, RULES.replace("shard 1", "nothing"))
    for command in ("plan", "retriage"):
        assert "ci/rules.yaml:1: error: this rule does not match its example" in refusal(project.call(command))

    use_rules(project, RULES)
    assert "of 1 would change" in project.call("retriage", "--dry-run").stdout
    assert blame(by_name(project.json("show", 1))["job"]) == ("code_error", 1)
    project.call("retriage", 1)
    old, new = by_name(project.json("show", 1))["job"], project.run()["job"]
    assert blame(old) == blame(new) == ("data_access", 1)
    assert (old["diagnosis"]["advice"], old["diagnosis"]["signature"]) == ("Ask.", new["diagnosis"]["signature"])

    shutil.rmtree(project.state / "logs")
    assert "job job of pipeline 1 keeps its diagnosis" in project.call("retriage").stderr
    assert blame(by_name(project.json("show", 1))["job"]) == ("data_access", 1)


def test_an_oom_is_advised_by_its_recipe(project):
    project.write("train.py", OOM)
    write_recipe(project, "plain", "python3 train.py", step_scheduler={"local_batch_size": 4})
    write_recipe(
        project,
        "frugal",
        "python3 train.py",
        distributed={"activation_checkpointing": True},
        step_scheduler={"local_batch_size": 1},
    )
    advice = {name: job["diagnosis"]["advice"] for name, job in project.run().items()}
    assert "Turn on activation checkpointing. Lower step_scheduler.local_batch_size from 4." in advice["plain"]
    assert "checkpointing" not in advice["frugal"]
    assert "batch" not in advice["frugal"]
