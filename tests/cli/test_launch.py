"""What a job is given: its ranks, variables, files and GPUs."""

import json
import os
import subprocess

import pytest
import yaml
from harness import by_name


def test_ranks_get_torchruns_variables(project):
    project.recipe("a", "echo $RANK $LOCAL_RANK $GROUP_RANK $WORLD_SIZE $LOCAL_WORLD_SIZE $MESHCI_ATTEMPT", nodes=2)
    job = project.run()["a"]
    assert (job["status"], job["attempts"][0]["hosts"]) == ("passed", ["node01", "node02"])
    assert sorted(project.log("a")) == ["0 0 0 4 2 1", "1 1 0 4 2 1", "2 0 1 4 2 1", "3 1 1 4 2 1"]
    assert project.log("a", "--rank", 2) == ["2 0 1 4 2 1"]


def test_the_node_launcher_runs_once_a_node(project):
    project.recipe("a", "echo $NODE_RANK $NNODES $NPROC_PER_NODE ${RANK-unset}", nodes=2, launcher="node")
    project.run(env={"RANK": "9"})
    assert sorted(project.log("a")) == ["0 2 2 unset", "1 2 2 unset"]


def test_jobs_run_side_by_side_on_their_own_nodes_and_ports(project):
    # No job can end before all eight ranks have started.
    meet = 'touch "$MARKS/$MESHCI_JOB$RANK"; until [ $(ls "$MARKS" | wc -l) = 8 ]; do sleep 0.05; done'
    for name in "ab":
        project.recipe(name, f"{meet}; echo $MASTER_ADDR:$MASTER_PORT", nodes=2, time="00:01:00")
    project.recipe("c", "true", nodes=3)
    jobs = project.run()
    assert [job["status"] for job in jobs.values()] == ["passed"] * 3
    assert len({*project.log("a")}) == len({*project.log("b")}) == 1
    assert project.log("a") != project.log("b")
    assert jobs["c"]["attempts"][0]["started_at"] >= max(jobs[name]["attempts"][0]["ended_at"] for name in "ab")


def test_only_allowed_variables_are_inherited_and_none_is_stored(project):
    project.configure(pass_env=["WANDB_*"])
    project.recipe(
        "a", 'echo "${SECRET-unset} ${#WANDB_KEY} $OWN"; exit 1', nproc_per_node=1, env_vars={"OWN": "$(x) y"}
    )
    project.run(env={"SECRET": "s", "WANDB_KEY": "hunter2"})
    assert project.log("a") == ["unset 7 $(x) y"]
    assert not [path for path in project.state.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


def test_the_resolved_recipe_means_the_same_to_pyyaml(project):
    text = r"""
base: &base {quoted: "900", time: "10:00:00", sixty: 10:00:00, lr: 1e-3, f: 1.0e-3, "yes": "no", on: off, 7: 0x1F}
merged: {<<: *base, lr: 2}
odd: [~, "", "~", "null", [], {}, [[1]], 'a: b', "é\t\u2028😀", -1, "- x", !!str 5, !!float 5, 2026-01-01, "#", a#b]
block: |
  two
    lines
folded: >-
  one
  line
step_scheduler: {max_steps: 1000}
ci: {command: "cat {config}", nproc_per_node: 1, max_steps: 5, nightly: {new.key: "1"}}
"""
    project.write("recipes/a.yaml", text)
    project.run()
    overrides = {"step_scheduler": {"max_steps": 5}, "new": {"key": "1"}}
    assert yaml.safe_load("\n".join(project.log("a"))) == yaml.safe_load(text) | overrides


def test_jobs_work_in_a_snapshot_of_the_tree_as_it_is(project):
    project.write("data", "committed")
    project.recipe("a", 'touch "$MARKS/a"; until [ -e "$MARKS/go" ]; do sleep 0.05; done; cat data; touch litter')
    git = ["git", "-C", project.tree, "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "a"]):
        subprocess.run([*git, *words], check=True)
    project.write("data", "edited")
    run = project.start("run", "--json")
    project.await_marks(1)
    project.write("data", "too late")
    (project.marks / "go").touch()
    pipeline = json.loads(project.finish(run).stdout)

    assert project.log("a") == ["edited"] * 2
    assert not (project.tree / "litter").exists()
    assert pipeline["commit"] == subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert pipeline["dirty"]
    assert not list(project.state.glob("work/*/checkout"))


def test_outputs_are_kept_and_a_state_directory_may_be_inside_the_tree(project):
    project.state = project.tree / "recipes/state"
    project.recipe("a", 'find . -name meshci.db; echo kept > "$MESHCI_OUTPUT_DIR/result"')
    for _ in range(2):
        assert project.run()["a"]["status"] == "passed"
    assert project.log("a") == []
    assert [path.read_text() for path in project.state.glob("work/*/output/a/result")] == ["kept\n"] * 2


@pytest.mark.parametrize(
    ("listing", "visible", "devices", "use", "says"),
    [
        ("seq 0 3", None, ["0,1", "2,3"], "own", "a GPU of its own"),
        ("seq 0 7", "7,6,5,4", ["5,4", "7,6"], "own", "a GPU of its own"),
        ("echo 0", None, ["0", "0"], "shared", "ranks shared them"),
        ("echo 'NVIDIA-SMI has failed'; exit 9", None, ["", ""], "none", "No usable GPU"),
    ],
)
def test_ranks_get_their_own_gpus_or_the_report_says_so(project, tmp_path, listing, visible, devices, use, says):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{listing}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    project.recipe("a", 'echo "$CUDA_VISIBLE_DEVICES"', nodes=2, launcher="node")
    report = project.call("run", env={"PATH": f"{tmp_path}:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": visible})
    assert says in report.stdout
    assert sorted(project.log("a")) == devices
    assert by_name(project.json("show", 1))["a"]["attempts"][0]["gpu_use"] == use


def test_torchrun_also_takes_a_whole_shell_command(project, torch_path):
    project.recipe("a", 'cd recipes && echo "rank $RANK of $WORLD_SIZE" && test $$ -gt 0', launcher="torchrun")
    assert project.run(env={"PATH": torch_path})["a"]["status"] == "passed"
    assert any(line.endswith("rank 1 of 2") for line in project.log("a", "--rank", 1))


def test_gpus_that_the_caller_has_hidden_stay_hidden(project):
    project.recipe("a", 'echo "${CUDA_VISIBLE_DEVICES-all}"', nproc_per_node=1)
    project.run(env={"CUDA_VISIBLE_DEVICES": "-1"})
    assert project.log("a") == ["-1"]


def test_large_ignored_files_are_out_of_reach_unless_linked(project):
    subprocess.run(["git", "init", "-q", project.tree], check=True)
    project.write(".gitignore", "*.bin")
    for name in ("data.bin", "weights.bin"):
        with (project.tree / name).open("wb") as file:
            file.truncate(100 << 20)
    project.write("meshci.yaml", "link: [data.bin]\nscopes: {nightly: {recipes: recipes/*}}")
    project.recipe("a", "ls *.bin; : > weights.bin")
    assert "large and ignored by git: weights.bin\n" in project.call("run").stderr
    assert project.log("a") == ["data.bin"]
    assert (project.tree / "weights.bin").stat().st_size == 100 << 20


def test_a_recipes_python_comes_first_and_must_be_there(project):
    project.write("venv/bin/python3", "#!/bin/sh\necho mine")
    (project.tree / "venv/bin/python3").chmod(0o755)
    project.recipe("own", "python3 -c 'print(1)'", launcher="node", python="venv/bin/python3")
    project.recipe("gone", "python3 -c 'print(1)'", launcher="node", python="old/bin/python3")
    project.recipe("bare", "true", python="python3")
    project.write("venv/bin/python3.9", "#!/bin/sh\necho older")
    (project.tree / "venv/bin/python3.9").chmod(0o755)
    project.recipe("other", "python3 -c 'print(1)'", launcher="node", python="venv/bin/python3.9")
    jobs = project.run()
    assert "is not its folder's python3" in jobs["other"]["diagnosis"]["summary"]
    assert project.log("own") == ["mine"]
    assert "cannot run ci.python" in jobs["gone"]["diagnosis"]["summary"]
    assert jobs["bare"]["status"] == "blocked"
