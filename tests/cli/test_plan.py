"""Planning in a pull request: --fix, --strict, --changed-since, annotations, the hook, and init."""

import json
import shlex

import pytest
import yaml
from harness import ROOT, blame, contents, problems, refusal

MESH = "distributed: {ep_size: 4}\n"
NEEDS_TWO = MESH + "ci:\n  command: 'true'\n"
SETTINGS = """
scopes: {nightly: {recipes: recipes/*}, weekly: {recipes: recipes/*}}
clusters: {c: {nodes: 8, gpus_per_node: 2}}
"""


def test_fix_writes_the_count_and_nothing_else(project):
    project.write("recipes/a.yaml", f"# Ours.\n{NEEDS_TWO}  # The end.\n")
    (project.tree / "recipes/a.yaml").chmod(0o664)
    project.write("kept/b.yaml", NEEDS_TWO)
    (project.tree / "recipes/b.yaml").symlink_to("../kept/b.yaml")
    project.recipe("small", "true")
    before = contents(project.tree)

    done = project.call("plan", "--fix", "--strict")
    assert done.returncode == 0
    assert "recipes/a.yaml: wrote ci.nodes: 2" in done.stderr
    assert "may need more to fit in memory" in done.stderr
    assert contents(project.tree) == {
        path: text.replace(b"ci:\n", b"ci:\n  nodes: 2\n") for path, text in before.items()
    }
    assert (project.tree / "recipes/a.yaml").stat().st_mode & 0o777 == 0o664
    assert (project.tree / "recipes/b.yaml").is_symlink()
    assert project.call("plan", "--fix").stderr == ""


def test_fix_writes_once_through_hard_links(project):
    project.write("recipes/a.yaml", NEEDS_TWO)
    for twin in (project.tree / "recipes/b.yaml", project.marks / "twin"):
        twin.hardlink_to(project.tree / "recipes/a.yaml")
    assert project.call("plan", "--fix", "--strict").returncode == 0
    assert (project.marks / "twin").stat().st_nlink == 3
    assert (project.marks / "twin").read_text() == NEEDS_TWO.replace("ci:\n", "ci:\n  nodes: 2\n")


@pytest.mark.parametrize("ci", ["weekly: {distributed.ep_size: 8}", "matrix: {ep_size: [4, 8]}"])
def test_fix_leaves_a_recipe_that_needs_two_counts(project, ci):
    project.write("meshci.yaml", SETTINGS)
    project.write("recipes/a.yaml", f"{NEEDS_TWO}  {ci}\n")
    before = contents(project.tree)
    assert "a.yaml:2: warning: ci.nodes was not written" in project.call("plan", "--fix").stderr
    assert contents(project.tree) == before


def test_fix_writes_the_count_from_before_the_multiplier(project):
    project.write("meshci.yaml", SETTINGS.replace("node: 2}", "node: 2}, small: {nodes: 8}"))
    project.write("recipes/a.yaml", NEEDS_TWO + "  node_multiplier: true\n  cluster_tag: small\n")
    job = project.plan("--fix")["a"]
    assert (job["nodes"], job["gpus_per_node"], job["nodes_source"]) == (4, 1, "declared")
    assert "nodes: 2" in (project.tree / "recipes/a.yaml").read_text()


def test_inferred_counts_can_be_refused_or_capped(project):
    project.write("meshci.yaml", SETTINGS + "max_inferred_nodes: 2")
    project.write("recipes/two.yaml", NEEDS_TWO)
    assert "may need more to fit in memory" in project.json("plan")["notes"][0]
    assert (project.call("plan").returncode, project.call("plan", "--strict").returncode) == (0, 1)
    project.write("recipes/four.yaml", NEEDS_TWO.replace("4", "8"))
    project.write("recipes/declared.yaml", NEEDS_TWO + "  nodes: 4")
    assert {name: problems(job) for name, job in project.plan().items()} == {
        "two": [],
        "declared": [],
        "four": [("error", "nodes_inferred")],
    }


def test_an_oom_on_inferred_nodes_advises_the_next_count(project):
    oom = "test $RANK != 0 || { echo 'torch.OutOfMemoryError: CUDA out of memory'; exit 1; }"
    for name, ci in {"inferred": {}, "declared": {"nodes": 2}}.items():
        project.write(f"recipes/{name}.yaml", MESH + "ci: " + json.dumps({"command": oom, **ci}))
    jobs = project.run()
    assert blame(jobs["inferred"]) == ("cuda_oom", 0)
    assert "Set ci.nodes to 4, the next count that works." in jobs["inferred"]["diagnosis"]["advice"]
    assert "ci.nodes" not in jobs["declared"]["diagnosis"]["advice"]


def test_changed_since_keeps_what_this_branch_touched(project):
    for name in ("same", "theirs", "committed", "édité"):
        project.write(f"recipes/{name}.yaml", NEEDS_TWO)
    project.write("recipes/user.yaml", NEEDS_TWO + "model: {_target_: pkg.models.Net}")
    project.write("pkg/__init__.py", "")
    project.write("pkg/models.py", "class Net: ...")
    project.commit()
    project.git("branch", "change")
    project.write("recipes/theirs.yaml", NEEDS_TWO + "# More.")
    project.commit()
    project.git("switch", "change")
    assert project.plan("--changed-since", "main") == {}

    project.write("recipes/committed.yaml", NEEDS_TWO + "# More.")
    project.commit()
    project.write("recipes/édité.yaml", NEEDS_TWO + "# More.")
    project.write("recipes/new.yaml", NEEDS_TWO)
    assert set(project.plan("--changed-since", "main")) == {"committed", "édité", "new"}
    project.git("rm", "pkg/models.py")
    assert problems(project.plan("--changed-since", "main")["user"]) == [("error", "target_not_found")]

    project.configure(nodes=5)
    assert len(project.plan("--changed-since", "HEAD")) == 6
    assert "git knows no commit '--all'" in refusal(project.call("plan", "--changed-since=--all"))


def test_changed_since_follows_links_and_a_models_configuration(project):
    project.write("kept/a.yaml", NEEDS_TWO)
    (project.tree / "recipes/linked.yaml").symlink_to("../kept/a.yaml")
    project.write("recipes/moe.yaml", NEEDS_TWO + "model: {pretrained_model_name_or_path: ./weights}")
    project.write("weights/config.json", '{"num_experts": 4}')
    project.commit()
    untouched = project.call("run", "--changed-since", "HEAD", "--json")
    assert (untouched.returncode, json.loads(untouched.stdout)["status"]) == (0, "passed")

    project.write("kept/a.yaml", NEEDS_TWO + "# More.")
    project.write("weights/config.json", '{"num_experts": 3}')
    jobs = project.plan("--changed-since", "HEAD")
    assert {name: job["status"] for name, job in jobs.items()} == {"linked": "ready", "moe": "blocked"}


def test_fix_writes_once_to_a_file_that_two_recipes_link_to(project):
    project.write("recipes/a.yaml", NEEDS_TWO)
    (project.tree / "recipes/b.yaml").symlink_to("a.yaml")
    assert "warning" not in project.call("plan", "--fix").stderr
    assert (project.tree / "recipes/a.yaml").read_text().count("nodes: 2") == 1


def test_a_job_that_no_cluster_takes_is_annotated(project):
    project.recipe("tag", "true", cluster_tag="GB200")
    project.recipe("large", "true", nodes=99)
    project.recipe("known", "true", known_issue_id="12")
    lines = project.call("plan", "--format", "github").stdout.splitlines()
    assert [line.split(",")[0] for line in lines if line.startswith("::")] == [
        "::error file=recipes/large.yaml",
        "::error file=recipes/tag.yaml",
    ]


def test_the_hook_fails_only_a_commit_that_breaks_a_job(project):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    project.write("recipes/old.yaml", NEEDS_TWO + "  nodes: 1")
    project.commit()
    for nodes, status in ((2, 0), (3, 1)):
        project.write("recipes/new.yaml", NEEDS_TWO + f"  nodes: {nodes}")
        project.git("add", "--all")
        assert project.call(*shlex.split(hook["entry"])[1:]).returncode == status


def test_annotations_point_from_the_repositorys_root(project):
    project.write("sub/meshci.yaml", SETTINGS)
    project.write("sub/recipes/a,b.yaml", 'ci:\n  command: x\n  nodes: "5%\\n::stop-commands::x"\n')
    project.write("sub/recipes/c.yaml", NEEDS_TWO)
    project.commit()
    done = project.call("plan", "sub", "--format", "github")
    error, notice = [line for line in done.stdout.splitlines() if line.startswith("::")]
    assert done.returncode == 1
    assert error.startswith("::error file=sub/recipes/a%2Cb.yaml,line=3,title=invalid recipe in a%2Cb::ci.nodes must")
    assert "'5%25%0A::stop-commands::x'%0Afix: " in error
    assert notice.startswith("::notice file=sub/recipes/c.yaml,line=2,")


def test_init_gives_an_empty_folder_something_that_runs(project):
    (project.tree / "meshci.yaml").unlink()
    assert project.json("init") == {"written": ["meshci.yaml", "recipes/smoke.yaml"]}
    assert project.run()["smoke"]["status"] == "passed"
    before = contents(project.tree)
    assert "exists already" in refusal(project.call("init"))
    assert contents(project.tree) == before


@pytest.mark.parametrize(
    ("form", "files"),
    [
        ("native", {"my runs/a.yml": "ci: {command: x}", "other/data.yaml": "a: 1"}),
        ("automodel", {"tests/ci_tests/configs/f/nightly_recipes.yml": "configs: [a.yaml]", "examples/f/a.yaml": ""}),
        ("torchtitan", {"run_train.sh": "", "torchtitan/m/a.toml": "[job]"}),
        ("autodeploy", {"examples/auto_deploy/model_registry/models.yaml": "models: [{name: o/a}]"}),
    ],
)
def test_init_knows_each_format(project, form, files):
    (project.tree / "meshci.yaml").unlink()
    for path, text in files.items():
        project.write(path, text)
    assert project.json("init") == {"written": ["meshci.yaml"]}
    assert yaml.safe_load((project.tree / "meshci.yaml").read_text())["format"] == form
    assert {name: job["status"] for name, job in project.plan().items()} == {"a": "ready"}


def test_what_init_writes_for_a_framework_passes_the_doctor_where_there_is_no_slurm(project):
    (project.tree / "meshci.yaml").unlink()
    project.write("tests/ci_tests/configs/f/nightly_recipes.yml", "configs: []")
    project.call("init", env={"PATH": str(project.marks)})
    clusters = yaml.safe_load((project.tree / "meshci.yaml").read_text())["clusters"]
    assert [cluster["executor"] for cluster in clusters.values()] == ["local"]
    assert project.call("doctor").returncode == 0


def test_init_lists_each_of_torchtitans_lists(project):
    (project.tree / "meshci.yaml").unlink()
    lists = ["tests/integration_tests/features.py", "tests/integration_tests/h100.py"]
    experiment = "torchtitan/experiments/ft/tests/integration_tests.py"
    for path in [*lists, experiment]:
        project.write(path, "def build_some_tests_list():\n    return []")
    project.write("tests/integration_tests/run_tests.py", "from features import build_some_tests_list")
    project.write("run_train.sh", "")
    project.call("init")
    scopes = yaml.safe_load((project.tree / "meshci.yaml").read_text())["scopes"]
    assert scopes == {"nightly": {"recipes": lists}, "experiments": {"recipes": [experiment]}}
