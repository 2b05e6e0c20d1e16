"""The published schemas say what the readers accept."""

import json
import re

import jsonschema
import pytest
import yaml
from harness import ROOT

SCHEMAS = {path.name: json.loads(path.read_text()) for path in (ROOT / "recipes/schemas").iterdir()}


def is_valid(name, document):
    schema = SCHEMAS[f"{name}.schema.json"]
    jsonschema.Draft202012Validator.check_schema(schema)
    resolver = jsonschema.RefResolver("file:///", schema, store={f"file:///{key}": one for key, one in SCHEMAS.items()})
    return jsonschema.Draft202012Validator(schema, resolver=resolver).is_valid(document)


def test_the_examples_are_valid():
    paths = list((ROOT / "examples/toy").rglob("*.yaml"))
    assert paths
    for path in paths:
        assert is_valid("project" if path.name == "meshci.yaml" else "recipe", yaml.safe_load(path.read_text())), path


def test_every_key_of_the_schemas_is_one_that_meshci_reads(project):
    project.recipe(
        "a", "true", **dict.fromkeys(SCHEMAS["ci.schema.json"]["properties"].keys() - {"command", "env_vars"})
    )
    project.recipe("b", "true", tolerance=dict.fromkeys(SCHEMAS["ci.schema.json"]["$defs"]["tolerance"]["properties"]))
    assert [job["problems"] for job in project.plan().values()] == [[], []]

    schema = SCHEMAS["project.schema.json"]
    keys = {name: dict.fromkeys(part.get("properties", ())) for name, part in schema["$defs"].items()}
    settings = {
        **dict.fromkeys(schema["properties"]),
        "scopes": {
            "nightly": {**keys["scope"], "trials": keys["trials"], "bisect": {**keys["bisect"], "gpu_hours": 1}}
        },
        "clusters": {"c": {**keys["cluster"], "executor": "slurm", "container": {**keys["container"], "image": "i"}}},
        "commands": [{**keys["command"], "command": "x"}],
        "rules": [{**keys["rule"], "when": {"a": 1}, "message": "m"}],
    }
    project.write("tests/ci_tests/configs/a/nightly_recipes.yml", "")
    project.write("a.toml", "[job]")
    unread = []
    for form in ("automodel", "torchtitan"):
        project.write("meshci.yaml", json.dumps({**settings, "format": form}))
        done = project.call("plan")
        assert done.returncode == 0
        unread.append(set(re.findall(r"(\S+) is not a key", done.stderr)))
    assert unread == [{"python", "scopes.nightly.recipes", "scopes.nightly.base_config"}, {"commands"}]


@pytest.mark.parametrize(
    ("ci", "valid"),
    [
        ({"nodes": "2", "time": "1-12", "allow_failure": True, "nightly": {"a.b": 1}}, True),
        ({"matrix": {"a": [1], "b": {"x": {"c": 1}}, "exclude": []}}, True),
        ({"tolerance": "noise"}, True),
        ({"tolerance": {"loss": 0.1, "first_loss": "1e-3 + 1%", "memory": "1 GiB", "throughput": "off"}}, True),
        ({"tolerance": {"profile": "strict", "headroom": "10%", "warmup_steps": 0, "without_golden": "fail"}}, True),
        ({"tolerance": "loose"}, False),
        ({"tolerance": {"throughput": 0.1}}, False),
        ({"tolerance": {"loss": -1}}, False),
        ({"tolerance": {"headroom": "100%"}}, False),
        ({"tolerance": {"los": 1}}, False),
        ({"nodes": 0}, False),
        ({"node": 2}, False),
        ({"time": "5m"}, False),
        ({"launcher": "mpi"}, False),
        ({"env_vars": {"A=B": 1}}, False),
        ({"matrix": {"a": 1}}, False),
    ],
)
def test_the_schema_and_the_reader_agree(project, ci, valid):
    project.recipe("a", "true", **ci)
    (job,) = project.plan().values()
    assert is_valid("recipe", {"ci": ci}) == valid == (job["problems"] == [])
