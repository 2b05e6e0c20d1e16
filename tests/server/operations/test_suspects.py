"""The code that a job ran, and what the report and a bisection make of it."""

import json

MODEL = """\
def forward():
    return {forward}


def unused():
    return {unused}
"""
TRAIN = """\
import os
import subprocess

import model

if os.environ["RANK"] == "1":
    import last_stage

    last_stage.loss()
assert model.forward() > 0
subprocess.run("[ ! -e docs/trap.md ]", shell=True, check=True)
"""


def test_a_record_ranks_the_suspects_and_the_report_says_what_a_choice_would_miss(project, service, torch_path):
    # The tests' PyTorch comes with Python 3.12, which is the first that can name the functions that ran.
    project.recipe("a", "python3 train.py", nodes=2, nproc_per_node=1, env_vars={"PATH": torch_path})
    project.write("train.py", TRAIN)
    project.write("last_stage.py", "def loss():\n    return 1\n")
    project.write("docs/index.md", "")

    def commit(subject, forward=1, unused=1):
        project.write("model.py", MODEL.format(forward=forward, unused=unused))
        return project.commit(subject)

    commit("Begin")
    assert project.run()["a"]["status"] == "passed"
    code = project.json("code", 1, "a")
    assert code["complete"]
    ran = {path: set(file["functions"]) & {"forward", "unused", "loss"} for path, file in code["imported"].items()}
    assert ran == {"last_stage.py": {"loss"}, "model.py": {"forward"}, "train.py": set()}
    assert ["ran", "model.py", "forward"] in map(
        str.split, project.call("code", 1, "a", "--functions").stdout.split("\n")
    )

    culprit = commit("Break it", forward=0)
    project.write("uv.lock", "new")
    commit("Upgrade", forward=0)
    for unused in (2, 3, 4):
        commit(f"Unused {unused}", forward=0, unused=unused)
    assert project.run()["a"]["status"] == "failed"
    suspects = project.json("report")["new"][0]["suspects"]
    assert [(one["subject"], one["relevance"], one["code"]) for one in suspects["commits"]] == [
        ("Break it", "ran", ["forward in model.py"]),
        ("Upgrade", "unknown", ["uv.lock"]),
        *((f"Unused {unused}", "unrelated", []) for unused in (4, 3, 2)),
    ]
    assert suspects["unselected_jobs"] == []
    text = project.call("report").stdout
    assert f"suspect   {culprit[:8]} Break it (test) changed forward in model.py\n" in text
    assert "would not have" not in text

    # One run is all that the budget allows, and halving would have spent it in the middle.
    tried = project.json("bisect", "--job", "a", "--gpu-hours", 1 / 3 + 1e-6)
    assert (tried["likely"], tried["suspects"]) == ([culprit], [culprit])

    commit("Mend it")
    assert project.run()["a"]["status"] == "passed"
    project.write("docs/trap.md", "")  # Only a shell looks for it, which no record shows.
    commit("Document")
    project.run()
    (incident,) = project.json("report")["new"]
    assert incident["suspects"]["unselected_jobs"] == ["a"]
    assert "a pull request of these commits would not have run a" in project.call("report").stdout

    service.start()
    assert service.get("pipelines/2/commits?since=1&job=a") == {"total": 5, "commits": suspects["commits"]}
    assert {one["relevance"] for one in service.get("pipelines/2/commits?since=1")["commits"]} == {"unknown"}
    assert json.loads(service.cli("code", 1, "a", "--json").stdout) == code
    assert service.get("pipelines/night/report")["new"][0]["suspects"] == incident["suspects"]
