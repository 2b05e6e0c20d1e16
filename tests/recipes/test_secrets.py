"""A secret of the planning environment reaches no plan, and so no database, report or comment."""

import json

import pytest

TOKEN = "hf_QzLm4Rt8Vb2Nc6Xw9Ks3Jd7Hf1Gp5Ya"
LIST = """import os, shlex
from types import SimpleNamespace as Bag
SECRET = os.environ["HF_TOKEN"]

def plain():
    return Bag(parallelism=Bag())

def with_secret():
    return Bag(parallelism=Bag(), hub=Bag(token=SECRET))

def build_test_list():
    return [
        Bag(test_name="flag", ngpu=1, override_args=[[], [shlex.quote(f"--hf_token={SECRET}")]]),
        Bag(test_name="field", ngpu=1, configs=[with_secret]),
        Bag(test_name="off", ngpu=1, disabled=True, configs=[with_secret]),
        Bag(test_name="clean", ngpu=1, configs=[plain]),
    ]
"""


def configure(project, source):
    settings = {"format": "torchtitan", "scopes": {"nightly": {"recipes": ["suite.py"]}}, "clusters": {"c": {}}}
    project.write("meshci.yaml", json.dumps(settings))
    project.write("suite.py", source)
    project.write("run_train.sh", "#!/bin/sh\n")
    (project.tree / "run_train.sh").chmod(0o755)


def is_stored(project, text):
    return any(text.encode() in path.read_bytes() for path in project.state.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("secret", "part"), [(TOKEN, TOKEN), ("it's \"Zq8wKx2Lp9\\", "Zq8wKx2Lp9"), ("Zq8wKx2", "Zq8wKx2")]
)
def test_a_job_that_a_list_writes_a_token_into_is_blocked(project, secret, part):
    configure(project, LIST)
    env = {"HF_TOKEN": secret}
    jobs = project.run("--with-quarantined", env=env)
    assert {name for name, job in jobs.items() if job["status"] == "blocked"} == {"flag", "field", "off"}
    assert jobs["clean"]["status"] == "passed"
    assert "holds the value of HF_TOKEN" in jobs["flag"]["problems"][0]["message"]
    resolved = project.call("resolve", ".", "suite.py", "--variant", "field", env=env)
    assert (resolved.returncode, "HF_TOKEN" in resolved.stderr) == (2, True)
    assert part not in resolved.stdout + resolved.stderr + project.call("plan", "--json", env=env).stdout
    assert not is_stored(project, part)


def test_a_token_in_a_name_or_an_error_is_masked(project):
    configure(project, LIST.replace('"flag"', '"a_" + SECRET').replace("return Bag(parallelism=Bag())", "{}[SECRET]"))
    env = {"HF_TOKEN": TOKEN}
    assert "a_***" in [job["variant"] for job in project.run(env=env).values()]
    assert "KeyError: '***'" in project.call("resolve", ".", "suite.py", "--variant", "clean", env=env).stderr
    assert not is_stored(project, TOKEN)


def test_a_native_recipe_that_spells_out_a_token_is_blocked(project):
    project.recipe("a", "true", env_vars={"HF_TOKEN": TOKEN})
    assert project.run(env={"HF_TOKEN": TOKEN})["a"]["status"] == "blocked"
    assert not any(TOKEN.encode() in path.read_bytes() for path in project.state.glob("meshci.db*"))


def test_a_match_by_chance_blocks_nothing(project):
    revision = "3f9a1c7e5b2d8046af31c9e7b5d2086f4a1c3e97"
    project.recipe("a", f"test -n {revision}")
    env = {"DB_PASSWORD": "test", "CI_COMMIT_MESSAGE": f"Pin the model to {revision}"}
    assert project.plan(env=env)["a"]["problems"] == []
