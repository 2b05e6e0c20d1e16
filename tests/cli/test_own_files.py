"""Each attempt has a tree and an output folder of its own. What it added is kept, and the rest goes."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import wait_for

ECC = "echo 'RuntimeError: CUDA error: uncorrectable ECC error encountered'; exit 1"


@pytest.fixture(params=["local", "slurm"])
def run(request, project):
    return project.run if request.param == "local" else request.getfixturevalue("lab").run


def workspace(project):
    (cluster,) = json.loads((project.tree / "meshci.yaml").read_text())["clusters"].values()
    (folder,) = (project.state / cluster.get("work_dir", "work")).iterdir()
    return folder


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_a_jobs_writes_reach_its_other_nodes_and_no_other_job(project, run):
    for name in ("edited", "deleted", "same"):
        project.write(f"data/{name}", "committed\n")
    writes = "mkdir out; echo weights > out/step_10; echo Committed > data/edited; rm data/deleted"
    caches = "mkdir data/__pycache__ .venv; touch data/__pycache__/a.pyc .venv/CACHEDIR.TAG .venv/torch"
    project.recipe(
        "a",
        f'[ $NODE_RANK = 1 ] || {{ {writes}; {caches}; touch "$MARKS/a"; }}\n'
        'until [ -e "$MARKS/a" ]; do sleep 0.05; done; cat out/step_10',
        nodes=2,
        launcher="node",
    )
    project.recipe("b", 'until [ -e "$MARKS/a" ]; do sleep 0.05; done; cat data/*; test ! -e out', launcher="node")
    assert [job["status"] for job in run().values()] == ["passed"] * 2
    assert project.log("a") == ["weights"] * 2
    assert project.log("b") == ["committed"] * 3
    kept = [name for name in files_in(workspace(project)) if not name.startswith(".")]
    assert kept == ["jobs/a/1/added/data/edited", "jobs/a/1/added/out/step_10"]


def test_a_retry_starts_with_nothing_of_the_first_attempts(project, run):
    save = 'ls "$MESHCI_OUTPUT_DIR"; ls saved; echo $MESHCI_ATTEMPT | tee saved > "$MESHCI_OUTPUT_DIR/saved"'
    project.recipe("a", f"{{ {save}; }} 2>/dev/null; [ $MESHCI_ATTEMPT = 2 ] || {{ {ECC}; }}", launcher="node")
    assert [one["status"] for one in run()["a"]["attempts"]] == ["failed", "passed"]
    assert project.log("a") == []
    places = ("jobs/a/1/output/a", "jobs/a/1/added", "jobs/a/2/output/a", "jobs/a/2/added", "output/a")
    assert [(workspace(project) / place / "saved").read_text().strip() for place in places] == list("11222")


def test_a_job_that_follows_another_reads_what_its_last_attempt_saved(project):
    reads = 'cat "$MESHCI_BASE_OUTPUT_DIR/latest" "$PIPELINE_DIR/$FINETUNE_TEST_NAME/latest"; ls "$MESHCI_OUTPUT_DIR"'
    saves = 'cd "$PIPELINE_DIR/$TEST_NAME"; echo $MESHCI_ATTEMPT > w; ln -s "$MESHCI_OUTPUT_DIR/w" latest'
    command = f"{saves}; echo 'step 1 | loss 1.0'; [ $MESHCI_ATTEMPT = 2 ] || {{ {ECC}; }}"
    settings = {"clusters": {"c": {"nodes": 2}}, "commands": [{"stage": "*vllm*", "command": reads}]}
    project.write("meshci.yaml", json.dumps({"format": "automodel", **settings}))
    project.write("tests/ci_tests/configs/llm_finetune/nightly_recipes.yml", "configs: [fam/a.yaml]")
    recipe = {"ci": {"command": command, "launcher": "node", "vllm_deploy": True}}
    project.write("examples/llm_finetune/fam/a.yaml", json.dumps(recipe))
    assert [job["status"] for job in project.run().values()] == ["passed"] * 2
    assert project.log("a_vllm_deploy") == ["2", "2"]


def test_a_job_that_waits_in_slurms_queue_has_no_tree_yet(lab, project):
    project.recipe("a", "test -e recipes/a.yaml")
    other = lab.occupy(4)
    run = lab.start("run")
    lab.await_attempt("a", lambda attempt: attempt["status"] == "queued")
    assert len(list(lab.work.rglob("a.yaml"))) == 1
    lab.slurm("scancel", other)
    assert lab.finish(run)["a"]["status"] == "passed"


def test_no_link_that_a_job_leaves_is_followed(project):
    project.write("data/file", "committed")
    outside = shutil.copytree(project.tree / "data", project.marks / "data")
    (outside / "__pycache__").mkdir()
    project.recipe("a", 'rm -r data; ln -s "$MARKS/data" data; mkfifo pipe; mkdir -p a/b; chmod 0 a', launcher="node")
    project.recipe("b", 'tree=$PWD; cd /; rm -r "$tree"; ln -s "$MARKS" "$tree"', launcher="node")
    assert [job["status"] for job in project.run().values()] == ["passed"] * 2
    assert sorted(path.name for path in outside.iterdir()) == ["__pycache__", "file"]


CHURN = """import os, shutil
while True:
    for name in ("build", "ignored"):
        os.makedirs(f"{name}/deep")
        for number in range(50):
            open(f"{name}/deep/{number}", "w").close()
    for name in ("build", "ignored"):
        shutil.rmtree(name)
        open(name, "w").close()
        os.remove(name)
"""


def test_files_that_come_and_go_do_not_end_the_snapshot(project):
    project.write(".gitignore", "ignored\n")
    project.recipe("a", "true", launcher="node")
    project.commit()
    project.started.append(subprocess.Popen([sys.executable, "-c", CHURN], cwd=project.tree))
    wait_for((project.tree / "build").exists)
    for _ in range(15):
        done = project.call("run")
        assert done.returncode == 0, done.stderr


def test_a_tree_that_changes_during_the_snapshot_is_not_its_commit(project):
    project.write("data", "committed")
    project.recipe("a", "true")
    project.commit()
    assert project.json("run")["dirty"] is False
    # The snapshot begins by asking what git ignores.
    program = project.stand_in("git", f'case "$*" in *--ignored*) rm -f data;; esac; exec {shutil.which("git")} "$@"')
    assert project.json("run", env={"PATH": f"{Path(program).parent}:{os.environ['PATH']}"})["dirty"] is True
