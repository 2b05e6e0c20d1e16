"""Which jobs a change selects once a night has recorded them, in a plan, a run and a pull request."""

import json
import sys

import pytest
from harness import by_name
from server.providers import GitHub

LAYERS = "".join(f"def {name}():\n    return '{name}'\n\n\n" for name in ("attention", "experts", "patches", "unused"))
TRAIN = """import sys, layers
for word in sys.argv[1:]:
    open(word.replace("-", ".")).read() if "-" in word else getattr(layers, word)()
"""
ALL = {"dense", "moe", "both"}


def edit(project, *functions):
    text = (project.tree / "layers.py").read_text()
    for name in functions:
        text = text.replace(f"return '{name}'", "return 0")
    project.write("layers.py", text)


def add(project, name, words, **ci):
    project.recipe(name, f"python3 train.py {words}", **{"launcher": "node", "time": "00:30:00", **ci})


@pytest.fixture
def library(project, torch_path, monkeypatch):
    monkeypatch.setenv("PATH", torch_path)  # Its Python is 3.12, the first that can record functions.
    project.write("layers.py", LAYERS)
    project.write("train.py", TRAIN)
    for name in ("sizes.json", "shared.json", "prompt.md", "requirements.txt"):
        project.write(name, "1")
    project.write("tools/count.sh", "wc shared.json")
    add(project, "dense", "attention sizes-json shared-json prompt-md requirements-txt")
    add(project, "moe", "attention experts")
    add(project, "both", "attention experts patches", time="01:00:00")
    project.commit()
    return project


def chosen(project, *words):
    """The kind of each job's first reason, and the plan. It then puts the tree back."""
    plan = project.json("plan", "--changed-since", "main", *words)
    project.git("reset", "--hard")
    project.git("clean", "-fd")
    return {name: job["choice"]["reasons"][0]["kind"] for name, job in by_name(plan).items()}, plan


def test_records_say_whom_each_kind_of_file_reaches(library):
    assert library.call("run").returncode == 0
    unknown = dict.fromkeys(ALL, "unknown_change")
    for path, text, want in (
        ("layers.py", "# Layers.\n" + LAYERS, {}),
        ("layers.py", LAYERS.replace("'experts'", "0"), {"moe": "function", "both": "function"}),
        ("layers.py", LAYERS + "print(1)\n", dict.fromkeys(ALL, "import")),
        ("sizes.json", "2", {"dense": "file"}),
        ("prompt.md", "2", {"dense": "file"}),
        ("README.md", "", {}),
        ("shared.json", "2", {**unknown, "dense": "file"}),
        ("requirements.txt", "2", {**unknown, "dense": "file"}),
        ("unread.json", "", {}),
        ("tools/count.sh", "", unknown),
        ("tools/setup.py", "", unknown),
        ("recipes/new.yaml", "ci: {command: ls}", {"new": "recipe"}),
    ):
        library.write(path, text)
        assert chosen(library)[0] == want, path

    (library.tree / "train.py").chmod(0o755)
    assert set(chosen(library)[0]) == ALL
    library.write("layers.py", LAYERS + "open('ran', 'w')\n")
    library.call("plan", "--changed-since", "main")
    assert not (library.tree / "ran").exists()


def test_a_job_is_chosen_for_what_it_only_names_or_tests_for(library):
    library.write("layers.py", LAYERS + "def _hidden():\n    pass\n")
    library.write("plugins/audio/a.json", "")
    library.write("looks.py", "import os\nos.path.isdir('plugins/audio')\n")
    library.recipe("looks", "python3 looks.py")
    library.recipe("names", "python3 -c 'import layers' layers._hidden")
    library.commit()
    library.run()
    library.write("layers.py", LAYERS)
    assert chosen(library)[0] == {"names": "import"}
    library.write("plugins/audio/b.json", "")
    assert chosen(library)[0] == {}
    (library.tree / "plugins/audio/a.json").unlink()
    assert chosen(library)[0] == {"looks": "file"}


def test_before_python_3_12_a_data_file_that_comes_or_goes_selects_the_job(project):
    if sys.version_info >= (3, 12):
        pytest.skip("needs the tests' own Python to be older than 3.12")
    project.write("train.py", "import os\nos.path.exists('old.json'), os.path.exists('new.json')\n")
    project.write("old.json", "1")
    project.recipe("a", f"{sys.executable} train.py")
    project.commit()
    project.run()
    for path, want in (("old.json", {}), ("README.md", {}), ("new.json", {"a": "unknown_change"})):
        project.write(path, "2")
        assert chosen(project)[0] == want, path
    (project.tree / "old.json").unlink()
    assert chosen(project)[0] == {"a": "unknown_change"}


def test_what_a_clusters_set_up_lines_use_selects_its_jobs(library):
    library.write("env.sh", "python3 -m tools.gen")
    library.write("tools/gen.py", "from tools import (\n    helper,\n)\nopen('table.json')\n")
    library.write("setup.py", "open('version.txt'), open('README.md')\n")
    used = ("tools/prepare.py", "tools/gen.py", "tools/helper.py", "table.json", "version.txt")
    unused = ("tools/spare.py", "spare.json", "README.md")
    for path in {*used, *unused} - {"tools/gen.py"}:
        library.write(path, "1")
    library.commit()
    library.run()
    # To plan takes no Slurm, and the records are of a cluster of this name.
    lines = ["source env.sh", "python3 tools/prepare.py", "pip install -e ."]
    library.configure(executor="slurm", work_dir=str(library.marks), setup=lines)
    library.commit()
    for path in (*used, *unused):
        library.write(path, "2")
        assert chosen(library)[0] == (dict.fromkeys(ALL, "file") if path in used else {}), path

    library.write("table.json", "2")
    library.commit()
    edit(library, "unused")
    assert chosen(library)[0] == dict.fromkeys(ALL, "no_record")


def test_a_record_drops_a_job_only_while_it_holds(library):
    library.run()
    untested = [{"file": "layers.py", "function": "unused"}]
    library.write("README.md", "The base has moved on, and no job can tell.")
    library.commit()
    edit(library, "unused")
    assert "no job runs\n  layers.py: unused\n" in library.call("plan", "--changed-since", "main").stdout
    assert library.plan("--changed-since", "HEAD") == {}
    jobs, plan = chosen(library)
    assert (jobs, plan["untested"], set(plan["selection"]["unaffected"])) == ({}, untested, ALL)

    library.write("layers.py", LAYERS.replace("'patches'", "unused()"))
    add(library, "dense", "attention unused")
    add(library, "new", "attention")
    library.commit()
    edit(library, "unused")
    jobs, plan = chosen(library)
    assert jobs == dict.fromkeys(["both", "dense", "new"], "no_record")
    assert (plan["untested"], plan["selection"]["possibly_untested"]) == ([], untested)
    library.write("README.md", "Other words.")
    assert chosen(library)[0] == {}

    library.git("branch", "release")
    edit(library, "unused")
    assert set(library.plan("--changed-since", "release")) == {*ALL, "new"}


def test_a_budget_goes_to_the_cheapest_cover_and_what_it_leaves_out_is_no_pass(library):
    library.run()
    edit(library, "attention", "experts")
    words = ["--changed-since", "main", "--gpu-hours"]
    plan = library.json("plan", *words, 1.5)
    assert [name for name, job in by_name(plan).items() if job["choice"]["in_cover"]] == ["moe"]
    assert plan["selection"]["left_out"] == ["dense", "both"]
    assert "leaves out dense, both" in library.call("plan", *words, 1.5).stdout

    done = library.call("run", *words, 1, "--json")
    jobs = by_name(json.loads(done.stdout))
    assert (done.returncode, jobs["moe"]["status"], jobs["dense"]["withheld"]) == (1, "passed", "over_budget")
    assert "the body of attention changed" in library.call("show", "last").stdout


def test_a_pull_request_gets_its_reasons_and_its_untested_code(library, service, peers):
    provider = peers(GitHub, service)
    service.configure(provider.settings(), from_git=True)
    service.start()
    service.run()
    edit(library, "patches", "unused")
    provider.push("maintainer")
    service.settle()
    assert provider.states()[-1] == "success"
    assert provider.statuses[-1]["description"] == "No new failure of 1 job; 2 not affected; 1 function untested"
    comment = provider.own_comment()
    assert "- `both`: `layers.py: the body of patches changed, and the job ran that code`" in comment
    assert "no job runs** (1)\n\n- `layers.py`: `unused`" in comment

    # It selects no job, and must still be agreed to.
    library.write("layers.py", LAYERS)
    (library.tree / "recipes/moe.yaml").unlink()
    provider.push("maintainer")
    service.settle()
    assert (provider.states()[-1], "is gone from the scope" in provider.own_comment()) == ("failure", True)
