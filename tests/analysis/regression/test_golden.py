"""Jobs against their golden curves."""

import gzip
import json
import sys

import pytest
from harness import problems, refusal, wait_for
from training import add_job, commit_with, curve, findings, turn


def accept(project, *words):
    return project.call("golden", "accept", "last", *words, "--reason", "A new tokenizer", "--by", "ana")


def test_compare_reads_a_log_or_json_lines_and_exits_by_its_verdict(project):
    project.write("golden.jsonl", curve(50))
    project.write("short.jsonl", curve(20, mem=70))
    project.write("run.log", "".join(f"[rank0] step {n} | loss 2.01 | mem 50 GiB | tps 990\n" for n in range(50)))
    assert project.call("compare", "run.log", "golden.jsonl").returncode == 0
    assert project.call("compare", "run.log", "golden.jsonl", "--profile", "strict").returncode == 1
    assert findings(project.json("compare", "short.jsonl", "golden.jsonl")) == [
        ("incomplete", "error"),
        ("memory_grew", "error"),
    ]
    words = ("compare", "short.jsonl", "golden.jsonl", "--steps", 20, "--memory", "21 GiB", "--gpu-memory-gib", 80)
    assert (project.call(*words).returncode, findings(project.json(*words))) == (0, [("low_headroom", "warning")])

    project.write("golden.jsonl", curve(3) + "=======\n")
    assert "golden.jsonl:4" in refusal(project.call("compare", "run.log", "golden.jsonl"))


def test_a_job_that_exits_0_with_wrong_numbers_fails(project):
    project.write("golden/all.jsonl", curve())
    project.write("golden/nan.jsonl", curve(loss=float("nan")))
    knobs = {"right": {}, "loss": {"loss": 2.1}, "memory": {"mem": 52}, "slow": {"tps": 900}, "cut": {"steps": 5}}
    for name, turned in knobs.items():
        add_job(project, name, golden="golden/all.jsonl")
        turn(project, name, **turned)
    add_job(project, "brief", golden="golden/all.jsonl", max_steps=5)
    add_job(project, "lenient", golden="golden/all.jsonl", tolerance={"loss": "10%"})
    turn(project, "lenient", loss=2.1)
    add_job(project, "nan", golden="golden/{job}.jsonl")
    add_job(project, "missing", golden="golden/{job}.jsonl")

    plan = project.plan()
    assert {name for name, job in plan.items() if problems(job) == [("warning", "golden_unfit")]} == {"nan", "missing"}
    jobs = project.run()
    assert {name: findings(job) for name, job in jobs.items()} == {
        "right": [],
        "brief": [],
        "lenient": [],
        "loss": [("loss_diverged", "error")],
        "memory": [("memory_grew", "error")],
        "slow": [("throughput_dropped", "error")],
        "cut": [("incomplete", "error")],
        "nan": [("golden_invalid", "error")],
        "missing": [("golden_invalid", "error")],
    }
    failed = {name: job["diagnosis"]["category"] for name, job in jobs.items() if job["status"] == "failed"}
    assert failed == dict.fromkeys(["loss", "memory", "slow", "cut", "nan", "missing"], "regression")
    assert {one["changed"] for one in project.json("retriage")["attempts"]} == {False}


def test_accepting_writes_the_golden_file_and_records_who_and_why(project):
    add_job(project, "a", golden="golden/a.jsonl")
    project.write("golden/a.jsonl", curve())
    commit = commit_with(project, "a", loss=3)
    assert project.run()["a"]["status"] == "failed"

    assert accept(project, "a").returncode == 0
    assert (project.tree / "golden/a.jsonl").read_text() == curve(loss=3)
    (entry,) = project.json("golden", "log")["acceptances"]
    assert (entry["who"], entry["why"], entry["golden"]) == ("ana", "A new tokenizer", "golden/a.jsonl")
    assert entry["run"]["commit"] == commit
    assert project.run()["a"]["status"] == "passed"


@pytest.mark.parametrize(
    ("knobs", "edit", "words", "said"),
    [
        ({"loss": "nan"}, None, [], "finite"),
        ({"lacks": "gone"}, None, [], "did not run to its end"),
        ({"steps": 5}, None, [], "7 steps that the run lacks"),
        ({"mem": "none"}, None, [], "mem, which the run does not print"),
        ({"loss": 3}, None, ["--file", ".git/a"], "out of the tree"),
        ({"loss": 3}, curve(loss=9), [], "not the file that the run was compared with"),
        ({"loss": 3}, None, ["--file", "../a.jsonl"], "out of the tree"),
    ],
)
def test_accepting_loses_nothing(project, knobs, edit, words, said):
    add_job(project, "a", golden="a.jsonl")
    project.write("a.jsonl", curve())
    commit_with(project, "a", **knobs)
    project.run()
    project.write("a.jsonl", edit or curve())
    assert said in refusal(accept(project, "a", *words))
    assert (project.tree / "a.jsonl").read_text() == (edit or curve())
    assert project.json("golden", "log")["acceptances"] == []


def test_garbage_is_not_taken_for_a_jobs_noise(project):
    add_job(project, "a", golden="a.jsonl", tolerance="noise")
    project.write("a.jsonl", curve())
    statuses = []
    for loss in (2, 2, 2, 2, 3, 5, 3, 5, 3, 5, 3):
        commit_with(project, "a", loss=loss)
        statuses.append(project.run()["a"]["status"])
    assert statuses == ["passed"] * 4 + ["failed"] * 7


def test_a_golden_file_that_is_not_there_fails_until_it_is_made(project):
    add_job(project, "a", golden="new/a.jsonl")
    project.commit()
    assert "new/a.jsonl" in project.run()["a"]["diagnosis"]["summary"]
    assert accept(project, "a").returncode == 0
    project.commit()
    assert findings(project.run()["a"]) == []


def test_a_golden_file_that_cannot_be_read_is_no_pass(project):
    for name in ("folder", "huge", "packed", "dangling"):
        add_job(project, name, golden="packed.gz" if name == "packed" else name)
    add_job(project, "outside", golden="../a.jsonl")
    project.write("folder/a.jsonl", curve())
    project.write("huge", curve() + "\n" * (64 << 20))
    (project.tree / "packed.gz").write_bytes(gzip.compress(curve().encode())[:-12])
    (project.tree / "dangling").symlink_to("nowhere")
    jobs = project.run()
    assert jobs.pop("outside")["status"] == "blocked"
    assert {name: findings(job) for name, job in jobs.items()} == {name: [("golden_invalid", "error")] for name in jobs}
    assert "missing" not in jobs["huge"]["diagnosis"]["summary"]


def test_losing_the_golden_file_does_not_turn_a_job_green(project):
    add_job(project, "a", golden="a.jsonl")
    project.write("a.jsonl", curve())
    project.commit()
    project.run()
    project.write("a.jsonl", "")
    assert "golden file" in project.call("run").stdout
    (project.tree / "a.jsonl").unlink()
    project.commit()
    assert [findings(project.run()["a"]) for _ in range(2)] == [[("golden_invalid", "error")]] * 2


def test_automodels_golden_file_is_found_by_its_path_and_the_clusters_gpu(project):
    command = {"command": "cat run.jsonl"}
    project.write("meshci.yaml", json.dumps({"clusters": {"c": {"tags": ["h100"]}}, "commands": [command]}))
    project.write("tests/ci_tests/scripts/config_templates/ci_config.yaml", "phases: {}")
    project.write("tests/ci_tests/configs/llm_finetune/override_recipes.yml", "")
    project.write("examples/llm_finetune/qwen/small.yaml", "step_scheduler: {max_steps: 6}\nci: {nodes: 1}")
    folder = "tests/ci_tests/golden_values/llm_finetune/qwen"
    project.write(f"{folder}/small_h100.jsonl", curve())
    project.write(f"{folder}/small_gb200.jsonl", curve(loss=5))
    for loss, status in ((2, "passed"), (5, "failed")):
        project.write("run.jsonl", curve(6, loss=loss))
        job = project.run("--scope", "release")["small"]
        assert (job["golden"], job["status"]) == (f"{folder}/small_h100.jsonl", status)


def test_a_green_job_warns_of_low_headroom_with_the_commits_that_took_it(project):
    project.configure(gpu_memory_gib=80)
    add_job(project, "a", tolerance={"without_golden": "ignore"})
    commits = []
    for mem in (50, 65, 68, 68):
        commits.append(commit_with(project, "a", mem=mem)[:8])
        job = project.run()["a"]
        assert (job["status"], findings(job)) == ("passed", [("low_headroom", "warning")] if mem > 50 else [])
    expected = f"peak rose 3 GiB in {commits[1]}..{commits[2]} and is now 85% of the device"
    assert expected in project.call("show", "last").stdout
    assert expected in project.call("report").stdout


def test_a_failure_shows_the_package_that_changed_under_an_unchanged_recipe(project):
    site = project.marks / "site"
    project.recipe("a", f"{sys.executable} -c 'import transformers'", env_vars={"PYTHONPATH": str(site)})
    project.commit()
    record = site / "transformers-5.dist-info/METADATA"
    record.parent.mkdir(parents=True)
    for version, code in (("5.3.0", ""), ("5.4.0", "raise ImportError('cannot import name Cache')")):
        record.write_text(f"Name: transformers\nVersion: {version}\n")
        (site / "transformers.py").write_text(code)
        done = project.call("run")
    assert "transformers 5.3.0 → 5.4.0, no change to this recipe, no new commit" in done.stdout
    (incident,) = project.json("report")["new"]
    assert {"area": "package", "name": "transformers", "before": "5.3.0", "after": "5.4.0"} in incident["what_changed"][
        "differences"
    ]
    assert project.json("flaky")["flaky"] == []


def test_accepting_a_job_without_a_golden_file_says_what_it_did(project):
    add_job(project, "a")
    project.commit()
    project.run()
    done = accept(project, "a")
    assert "No file was written for a" in done.stderr
    assert "now its baseline" in done.stderr
    assert project.git("status", "--short") == ""


def test_the_steps_of_a_progress_bar_are_dropped_once_the_job_prints_lines(project):
    bar = "seq -f 'Epoch 0: 9%%|# | %g/9 [00:00<00:00, 3it/s, loss=9]' 3"
    lines = """echo "{'loss': 3.0, 'epoch': 0.5}\""""
    project.recipe("a", f'{bar}; until [ -e "$MARKS/go" ]; do sleep 0.1; done; {lines}; {bar}', launcher="node")
    run = project.start("run")
    wait_for(lambda: project.call("steps", "last", "a", "--json").stdout.count("loss") == 3)
    (project.marks / "go").touch()
    project.finish(run)
    assert [(step["step"], step["loss"]) for step in project.json("steps", "last", "a")["steps"]] == [(1, 3)]
    assert project.json("show", "last")["jobs"][0]["metrics"]["steps"] == 1
