"""Jobs against their own earlier runs."""

import json

from fake_node import FakeNode
from training import add_job, commit_with, curve, findings, turn

# Megatron's kind of job, which prints a step's time and no throughput.
TIMED = """
LOSS=2 NORM=1.5 TIME=0.5
. "knobs/$MESHCI_JOB"
seq -f '{"step": %g, "loss": '$LOSS', "grad_norm": '$NORM', "step_time": '$TIME'}' 12
"""


def add_timed_job(project, name, **ci):
    project.write("timed.sh", TIMED)
    project.recipe(name, "bash timed.sh", launcher="node", **ci)
    turn(project, name)


def nights(project, count):
    for _ in range(count):
        project.commit()
        assert not any(findings(job) for job in project.run().values())


def accept(project, name):
    assert project.call("golden", "accept", "last", name, "--reason", "Meant", "--by", "ana").returncode == 0


def test_a_move_fails_and_goes_on_failing_until_it_is_accepted(project):
    moves = {
        "loss": ({"loss": 2.2}, "loss_diverged"),
        "slow": ({"tps": 850}, "throughput_dropped"),
        "memory": ({"mem": 53}, "memory_grew"),
        "silent": ({"steps": 0}, "incomplete"),
        "norm": ({"norm": 3}, "grad_norm_diverged"),
        "time": ({"time": 0.6}, "throughput_dropped"),
    }
    for name in moves:
        (add_timed_job if name in ("norm", "time") else add_job)(project, name)
    add_job(project, "warns", tolerance={"without_golden": "warn"})
    add_job(project, "ignores", tolerance={"without_golden": "ignore"})
    nights(project, 4)
    for name, (knobs, _) in moves.items():
        turn(project, name, **knobs)
    turn(project, "warns", loss=3)
    commit_with(project, "ignores", loss=3)
    expected = {name: [(kind, "error")] for name, (_, kind) in moves.items()}
    for _ in range(6):
        jobs = project.run()
        assert {name: findings(job) for name, job in jobs.items()} == expected | {
            "warns": [("loss_diverged", "warning")],
            "ignores": [],
        }
    assert {name for name, job in jobs.items() if job["status"] == "failed"} == set(moves)
    assert [jobs["norm"]["findings"][0][key] for key in ("metric", "measured", "expected")] == ["grad_norm", 3, 1.5]
    series = project.json("history", "last", "norm")["metrics"]
    assert [point["value"] for point in series["grad_norm"]] == [1.5] * 4 + [3] * 6
    assert series["step_time_s"][0]["value"] == 0.5

    for name in (*moves, "warns"):
        accept(project, name)
    nights(project, 1)
    # The accepted move is not taken for noise.
    commit_with(project, "loss", loss=2.4)
    assert findings(project.run()["loss"]) == [("loss_diverged", "error")]


def test_each_branch_has_its_own_baseline(project):
    add_job(project, "a")
    nights(project, 1)
    project.git("switch", "--create", "other")
    commit_with(project, "a", loss=9)
    assert findings(project.run("--branch", "main")["a"]) == [("loss_diverged", "error")]
    assert findings(project.run()["a"]) == []


def test_the_baseline_starts_again_only_for_what_may_change_the_numbers(project):
    edits = {
        "variable": ({"env_vars": {"LR": "3"}}, "recipe"),
        "size": ({"nodes": 2}, "size"),
        "said": ({"baseline": "A new tokenizer"}, "baseline"),
        "labels": ({"recipe_owner": "ana", "time": "00:09:00", "tolerance": {"memory": "9%"}}, None),
    }
    for name in edits:
        add_job(project, name)
    nights(project, 2)
    for name, (ci, _) in edits.items():
        add_job(project, name, **ci)
        commit_with(project, name, loss=9)
    jobs = project.run()
    assert findings(jobs.pop("labels")) == [("loss_diverged", "error")]
    for name, job in jobs.items():
        assert (findings(job), job["findings"][0]["metric"]) == ([("baseline_restarted", "warning")], edits[name][1])
    said = " ".join(project.call("report").stdout.split())
    assert "the baseline starts again, since its recipe changed (LR); the first loss is wrong" in said
    assert findings(project.run()["said"]) == []

    # A recipe that is put back has its old baseline, so an edit and its undoing hide nothing.
    add_job(project, "variable")
    commit_with(project, "variable", loss=9)
    assert findings(project.run()["variable"]) == [("loss_diverged", "error")]


def test_another_gpu_or_cluster_starts_it_again_and_says_so(project, tmp_path):
    node = FakeNode(tmp_path / "node")
    machine = {"env": {"PATH": node.path, "CUDA_VISIBLE_DEVICES": None}}
    add_job(project, "a")
    project.commit()
    project.run(**machine)
    node.set_gpus(*[{"name": "NVIDIA A100-SXM4-40GB"}] * 2)
    commit_with(project, "a", tps=200)
    job = project.run(**machine)["a"]
    assert findings(job) == [("baseline_restarted", "warning")]
    assert "from NVIDIA H100 80GB HBM3 to NVIDIA A100-SXM4-40GB" in job["findings"][0]["message"]

    project.write("meshci.yaml", (project.tree / "meshci.yaml").read_text().replace('"c"', '"other"'))
    project.commit()
    assert "from c to other" in project.run(**machine)["a"]["findings"][0]["message"]


def test_a_changed_recipe_does_not_excuse_a_command_that_no_longer_trains(project):
    add_job(project, "a")
    nights(project, 1)
    add_job(project, "a", env_vars={"LR": "3"})
    commit_with(project, "a", steps=0)
    assert findings(project.run()["a"]) == [("incomplete", "error")]


def test_what_a_golden_file_lacks_is_held_to_the_baseline(project):
    def write_golden(loss):
        project.write("a.jsonl", "".join(json.dumps({"step": step, "loss": loss}) + "\n" for step in range(12)))

    add_job(project, "a", golden="a.jsonl")
    write_golden(2)
    nights(project, 2)
    commit_with(project, "a", tps=500, loss=3)
    assert findings(project.run()["a"]) == [("loss_diverged", "error"), ("throughput_dropped", "error")]
    write_golden(3)
    project.commit()
    assert findings(project.run()["a"]) == [("baseline_restarted", "warning")]


def test_the_steps_past_a_golden_files_end_are_held_to_the_baseline(project):
    project.recipe("a", "cat run.jsonl", launcher="node", golden="a.jsonl")
    project.write("a.jsonl", curve(6))
    project.write("run.jsonl", curve(12))
    nights(project, 2)
    project.write("run.jsonl", curve(8) + "".join(curve(12, loss=7).splitlines(keepends=True)[8:]))
    assert [(one["kind"], one["step"]) for one in project.run()["a"]["findings"]] == [("loss_diverged", 8)]


def test_any_move_of_an_exact_jobs_loss_is_told_once_and_fails_nothing(project):
    add_job(project, "a")
    nights(project, 2)
    told = []
    for loss in ("2.000001", "2.000002", "2.000002"):
        commit_with(project, "a", loss=loss)
        job = project.run()["a"]
        told.append(
            (job["status"], findings(job), "agreed in every digit" in " ".join(project.call("report").stdout.split()))
        )
    assert told == [("passed", [("loss_moved", "warning")], True)] * 2 + [("passed", [], False)]


def test_a_bisection_finds_the_commit_or_the_value_that_left_the_baseline(project):
    add_timed_job(project, "a")
    project.write("knobs/a", "NORM=${SCALE:-1.5}\n")
    nights(project, 2)
    found = project.json("bisect", "--job", "a", "--variable", "SCALE", "--values", "1.4,1.5,1.6,4,5")
    assert found["culprit"] == "4"
    commits = [commit_with(project, "a", norm=1.5 if number < 3 else 4) for number in range(6)]
    assert project.run()["a"]["status"] == "failed"
    assert project.json("bisect", "--job", "a")["culprit"] == commits[3]
