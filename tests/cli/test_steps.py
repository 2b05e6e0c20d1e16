"""Runs, triage and golden files read the same steps."""

import json

import pytest
from harness import Project, refusal

PATTERN = r"update (?P<step>\d+) nll (?P<loss>\S+)"


def set_patterns(project: Project, *patterns: str) -> None:
    settings = json.loads((project.tree / "meshci.yaml").read_text())
    project.write("meshci.yaml", json.dumps({**settings, "step_patterns": patterns}, indent=1))


def test_a_nan_in_any_form_fails_a_run_and_is_numerics_to_triage(project: Project) -> None:
    forms = [
        "step=# loss=nan",
        "iter #: loss nan",
        '{"step": #, "train_loss": NaN}',
        '{"step": #, "loss": null}',
        "reduced_train_loss: nan",
        "Step: # | Loss: inf",
        "update # nll nan",
    ]
    set_patterns(project, PATTERN)
    for index, form in enumerate(forms):
        project.write(f"{index}.log", "".join(form.replace("#", n) + "\n" for n in "123"))
        project.recipe(f"form{index}", f"cat {index}.log")
    assert [job["diagnosis"]["category"] for job in project.run().values()] == ["numerics"] * len(forms)
    results = project.json("triage", "--step-pattern", PATTERN, *project.tree.glob("*.log"))["results"]
    assert [result["category"] for result in results] == ["numerics"] * len(forms)


def test_a_projects_pattern_reads_its_runs_and_golden_logs(project: Project) -> None:
    set_patterns(project, PATTERN)
    project.write("golden.log", "update 1 nll 2.5\nupdate 2 nll 2.25\n")
    project.write("other.log", "update 1 nll 2.5\nupdate 2 nll 4\n")
    project.recipe("same", "cat golden.log", golden="golden.log")
    project.recipe("other", "cat other.log", golden="golden.log")
    jobs = project.run()
    assert (jobs["same"]["findings"], jobs["other"]["findings"][0]["kind"]) == ([], "loss_diverged")
    assert project.call("compare", "--step-pattern", PATTERN, "other.log", "golden.log").returncode == 1

    set_patterns(project, r"nll (\S+)")
    assert "meshci.yaml:" in (said := refusal(project.call("plan")))
    assert "has no group named loss" in said


@pytest.mark.release_only
def test_steps_past_the_cap_on_stored_output_count(project: Project) -> None:
    set_patterns(project, PATTERN)
    project.recipe("a", "yes | head -n 5200000; echo update 7 nll 2.5; yes | head -n 1000000", nproc_per_node=1)
    assert project.run()["a"]["status"] == "passed"
    assert [(step["step"], step["loss"]) for step in project.json("steps", "last", "a")["steps"]] == [(7, 2.5)]
    assert "bytes of output left out" in project.call("logs", "last", "a").stdout
