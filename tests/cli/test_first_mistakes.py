"""What a newcomer gets wrong is answered with what to do."""

import pytest
from harness import refusal


@pytest.mark.parametrize(
    ("words", "fix"),
    [
        ("pln", "did you mean plan?"),
        ("plan --scop=x", "did you mean --scope?"),
        ("quarantine lst", "`meshci quarantine --help`"),
        ("logs a", "try it like `meshci logs "),
        ("run a", "after --job or --scope"),
        ("plan recipes", "name the project's root, which is "),
        ("resolve . a", "name a recipe by its path"),
        ("show", "`meshci run` starts one"),
        ("report night", "`meshci run` starts one"),
        ("bisect --job a", "commit the project first"),
        ("serve --config meshci.yaml --check", "`meshci serve TREE`"),
        ("serve --config missing.yaml --check", "check its path"),
    ],
)
def test_a_mistake_has_its_fix(project, words, fix):
    project.recipe("a", "true")
    assert fix in refusal(project.call(*words.split()))


def test_init_makes_the_folder(project):
    assert project.json("init", "../new")["written"]
    assert project.call("plan", "../new").returncode == 0


def test_the_report_names_a_recipe_that_no_cluster_can_take(project):
    project.recipe("small", "true")
    project.recipe("large", "true", nodes=99)
    project.write("meshci.yaml", "scopes: {nightly: {recipes: recipes/*}}\nelsewhere: recipes/large.yaml")
    project.run()
    assert project.json("report")["unplaced"] == ["recipes/large.yaml"]
    assert "No cluster can take recipes/large.yaml" in project.call("report").stdout


def test_a_run_whose_median_speed_rose_is_no_regression(project):
    for speeds in ("1 1 1 1 1 100 200 300 400 500", "1 1 1 1 1 80 160 900 320 400"):
        steps = f'n=0; for tps in {speeds}; do echo "step $((n += 1)) | loss 2 | tps $tps"; done'
        project.recipe("a", steps, launcher="node")
        project.run()
    (job,) = project.json("diff", 1, 2)["jobs"]
    assert job["after"]["metrics"]["tps"] > job["before"]["metrics"]["tps"]
    assert job["outcome"] == "same"
