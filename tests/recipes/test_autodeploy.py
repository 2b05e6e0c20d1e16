"""TensorRT-LLM AutoDeploy's model registry, run against a stand-in for its script."""

import pytest
from harness import problems, refusal

FOLDER = "examples/auto_deploy/model_registry"
REGISTRY = """\
# To add one:
# - name: org/example
version: '2.0'
models:
- name: acme/small-1.5b
  yaml_extra: ['default.yaml', 'two.yaml', 'empty.yaml']
# DISABLED: export fails above one rank
# - https://example.com/issues/12
# - name: acme/large
#   yaml_extra: ['default.yaml', 'four.yaml']
# - name: acme/forgotten
#   yaml_extra:
#   - gone.yaml
# --- New this month ---
- name: acme/small-1.5b
  yaml_extra: ['default.yaml']
- name: acme/lost
  yaml_extra: ['gone.yaml']
- name: acme/huge
  yaml_extra: ['sixteen.yaml']
"""
CONFIGS = {
    "default": "cache: {dtype: auto, free: 0.9}\nlayers: [1, 2]",
    "two": "world_size: 2\ncache: {dtype: fp8}\nlayers: [3]",
    "four": "tensor_parallel_size: 4",
    "sixteen": "world_size: 16",
    "empty": "# Nothing yet.\n",
}
PROJECT = "format: autodeploy\nclusters: {c: {nodes: 4, gpus_per_node: 4}}\n"


@pytest.fixture
def registry(project):
    project.write("meshci.yaml", PROJECT)
    project.write(f"{FOLDER}/models.yaml", REGISTRY)
    project.write("examples/auto_deploy/build_and_run_ad.py", "import sys\nprint(*sys.argv[1:])")
    for name, text in CONFIGS.items():
        project.write(f"{FOLDER}/configs/{name}.yaml", text)
    return project


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_models_that_are_commented_out_stay_in_the_plan(registry, newline):
    registry.write(f"{FOLDER}/models.yaml", REGISTRY.replace("\n", newline))
    plan = registry.json("plan")
    assert [
        (job["name"], job["status"], job["gpus_per_node"], job["quarantine"], problems(job)) for job in plan["jobs"]
    ] == [
        ("small-1.5b", "ready", 2, None, []),
        ("large", "quarantined", 4, "export fails above one rank - https://example.com/issues/12", []),
        ("forgotten", "quarantined", 1, "it is commented out, with no reason given", [("warning", "invalid_recipe")]),
        ("small-1.5b_2", "ready", 1, None, []),
        ("lost", "blocked", 1, None, [("error", "invalid_recipe")]),
        ("huge", "blocked", 16, None, [("error", "cluster_too_small")]),
    ]
    assert [job["problems"][0]["line"] for job in plan["jobs"] if job["problems"]][:2] == [11, 18]


def test_a_comment_takes_no_live_models_name_and_keeps_its_reason_across_a_gap(registry):
    registry.write(f"{FOLDER}/models.yaml", "models:\n# DISABLED: too slow\n\n# - name: acme/a\n- name: acme/a\n")
    assert [(name, job["quarantine"]) for name, job in registry.plan().items()] == [("a_2", "too slow"), ("a", None)]


def test_files_are_merged_in_order(registry):
    document = registry.json("resolve", ".", f"{FOLDER}/models.yaml", "--variant", "acme/small-1.5b", "--explain")
    assert document["config"] == {"cache": {"dtype": "fp8", "free": 0.9}, "layers": [3], "world_size": 2}
    assert [one["layer"].rpartition("/")[2] for one in document["settings"][:2]] == ["two.yaml", "default.yaml"]


def test_the_script_runs_once_with_each_file(registry):
    jobs = registry.run()
    files = " ".join(f"--args.yaml-extra {FOLDER}/configs/{name}.yaml" for name in ("default", "two", "empty"))
    assert registry.log("small-1.5b") == [f"--model acme/small-1.5b {files}"]
    assert (jobs["large"]["status"], jobs["large"]["reason"][:25]) == ("skipped", "quarantined: export fails")
    assert "large is turned off: export fails" in refusal(registry.call("run", "--job", "large"))
    assert "though it is turned off" in registry.call("run", "--job", "large", "--with-quarantined").stdout


def test_a_scopes_matrix_becomes_arguments(registry):
    registry.write("meshci.yaml", PROJECT + "scopes: {nightly: {ci: {matrix: {world_size: [4], runtime: [demollm]}}}}")
    (job,) = registry.run("--job", "small-1.5b_2_*").values()
    assert job["gpus_per_node"] == 4
    assert registry.log(job["name"])[0].endswith("default.yaml --args.runtime=demollm --args.world_size=4")
