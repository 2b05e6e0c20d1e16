"""Which jobs a change selects where none has a record, and what comes of a job that cannot be placed or paid for."""

import json

import pytest
from harness import problems

ALL = {"named", "plain", "tutorial"}


def set_keys(project, **keys):
    project.write("meshci.yaml", json.dumps({**json.loads((project.tree / "meshci.yaml").read_text()), **keys}))


@pytest.fixture
def library(project):
    project.write("recipes/named.yaml", "a: {_target_: pkg.own.Net}\nb: {_target_: pkg.shared.Net}\nci: {command: ls}")
    project.recipe("plain", "python3 train.py")
    project.recipe("tutorial", "sh docs/first_steps.sh")
    project.write("train.py", "from pkg import (\n    shared,\n)\n")
    project.write("pkg/__init__.py", "")
    for module in ("own", "shared"):
        project.write(f"pkg/{module}.py", "class Net: ...\n")
    project.commit()
    return project


@pytest.mark.parametrize(
    ("path", "selected"),
    [
        ("train.py", ALL),
        ("uv.lock", ALL),
        ("requirements.txt", ALL),
        (".github/Dockerfile", ALL),
        ("pkg/docs/kernel.cu", ALL),
        ("pkg/shared.py", ALL),
        ("pkg/__init__.py", ALL),
        ("pkg/own.py", ALL),
        ("docs/first_steps.sh", {"tutorial"}),
        ("README.md", set()),
        ("pkg/deep/notes.rst", set()),
        ("docs/images/mesh.png", set()),
        ("LICENSE", set()),
    ],
)
def test_only_documentation_selects_nothing(library, path, selected):
    library.write(path, "class Net: pass\n")
    assert set(library.plan("--changed-since", "HEAD")) == selected


def test_the_plan_names_the_file_that_selects_all_even_if_it_was_deleted(library):
    (library.tree / "train.py").unlink()
    why = "train.py has changed, and no run of the job has passed on main with a complete record"
    reason = {"kind": "no_record", "file": "train.py", "function": None, "message": why}
    assert [job["choice"]["reasons"] for job in library.plan("--changed-since", "HEAD").values()] == [[reason]] * 3
    assert f"  named, plain, tutorial\n    {why}\n" in library.call("plan", "--changed-since", "HEAD").stdout


def test_a_project_says_what_its_documentation_is(library):
    set_keys(library, documentation=["notes/", "**/*.ipynb"])
    library.commit()
    library.write("notes/a/b.txt", "")
    library.write("tour.ipynb", "")
    assert library.plan("--changed-since", "HEAD") == {}
    library.write("prompts.md", "")
    assert set(library.plan("--changed-since", "HEAD")) == ALL


@pytest.mark.parametrize(
    ("keys", "code", "entry"),
    [({"cluster_tag": "h10O"}, "no_such_cluster", "h10O"), ({"nodes": 99}, "cluster_too_small", "recipes/a*.yaml")],
)
def test_a_job_that_no_cluster_takes_is_blocked_unless_it_runs_elsewhere(project, keys, code, entry):
    project.recipe("a", "false")
    project.recipe("b", "true")
    project.commit()
    project.run()
    project.recipe("a", "false", **keys)
    project.commit()
    assert project.call("run").returncode == 1
    assert problems(project.plan()["a"]) == [("error", code)]
    assert project.json("report")["fixed"] == []

    set_keys(project, elsewhere=[entry])
    project.commit()
    assert project.call("run").returncode == 0
    report = project.json("report")
    assert (report["unplaced"], report["fixed"]) == (["recipes/a.yaml"], [])


def test_choosing_a_cluster_skips_only_what_another_of_the_projects_could_take(project):
    set_keys(project, clusters={"small": {}, "large": {"nodes": 8, "tags": ["h100"]}})
    project.recipe("tagged", "true", cluster_tag="h100")
    project.recipe("wide", "true", nodes=8)
    project.recipe("mistyped", "true", cluster_tag="h10O")
    project.recipe("vast", "true", nodes=80)
    jobs = project.plan("--cluster", "small")
    assert {name: job["status"] for name, job in jobs.items()} == {"mistyped": "blocked", "vast": "blocked"}


def test_a_listed_recipe_that_is_missing_is_blocked_though_a_pattern_may_match_nothing(project):
    project.recipe("a", "true")
    project.set_scope(recipes=["recipes/a.yaml", "recipes/typo.yaml", "recipes/*.yml"])
    assert {name: job["status"] for name, job in project.run().items()} == {"a": "passed", "typo_missing": "blocked"}


@pytest.mark.parametrize(
    ("budget", "allowed", "status"), [(0.001, False, 1), (1, False, 1), (1, True, 0), (9, False, 0)]
)
def test_a_job_over_the_budget_fails_the_pipeline_unless_it_may_fail(project, budget, allowed, status):
    project.recipe("short", "true")
    project.recipe("long", "true", time="02:00:00", allow_failure=allowed)
    junit = project.marks / "junit.xml"
    assert project.call("run", "--gpu-hours", budget, "--junit", junit).returncode == status
    assert ('<error type="over_budget"' in junit.read_text()) == (status == 1)
