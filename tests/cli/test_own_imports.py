"""A job imports its own commit, or does not pass, wherever its Python has been pointed."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from harness import by_name

# As setuptools writes one: it serves a package and that package's own modules from a fixed folder.
FINDER = """import importlib.machinery, importlib.util, sys
MAPPING = {{"model": {package!r}}}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")
        if name.rpartition(".")[0] in MAPPING:
            return importlib.machinery.PathFinder.find_spec(name, [MAPPING["model"]])
sys.meta_path.append(Finder)
"""


class Environment:
    """A virtual environment in the project's tree, which git ignores."""

    def __init__(self, project):
        self.project, self.folder = project, project.tree / ".venv"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", self.folder], check=True)
        (self.site,) = self.folder.glob("lib/*/site-packages")
        self.variables = {"PATH": f"{self.folder}/bin:{os.environ['PATH']}", "PYTHONPATH": None}
        project.write(".gitignore", ".venv\n__pycache__\n")
        project.write("pyproject.toml", '[[tool.uv.index]]\nname = "other"\n[project]\nname = "the-model"\n')

    def by_variable(self):
        self.variables["PYTHONPATH"] = str(self.project.tree / "src")

    def by_linked_variable(self):
        (self.project.marks / "link").symlink_to(self.project.tree)
        self.variables["PYTHONPATH"] = f"/nowhere:{self.project.marks}/link/src/"

    def by_pth_file(self, tree=None):
        (self.site / "model.pth").write_text(f"{tree or self.project.tree}/src\n")

    def by_finder(self):
        (self.site / "__editable___finder.py").write_text(FINDER.format(package=str(self.project.tree / "src/model")))
        (self.site / "model.pth").write_text("import __editable___finder\n")

    def by_link(self):
        (self.site / "model").symlink_to(self.project.tree / "src/model")

    def by_another_clone(self):
        clone = self.project.marks / "the clone"
        shutil.copytree(self.project.tree / "src", clone / "src")
        self.by_pth_file(clone)
        (self.site / "the_model-1.0.dist-info").mkdir()
        record = {"url": clone.as_uri(), "dir_info": {"editable": True}}
        (self.site / "the_model-1.0.dist-info/direct_url.json").write_text(json.dumps(record))

    def install_a_copy(self):
        shutil.copytree(self.project.tree / "src/model", self.site / "model")
        (self.site / "model/_version.py").write_text("")
        (self.site / "the_model-1.0.dist-info").mkdir()
        files = "".join(f"model/{file.name},,\n" for file in (self.site / "model").iterdir())
        (self.site / "the_model-1.0.dist-info/RECORD").write_text(files)


@pytest.fixture
def environment(project):
    return Environment(project)


def two_commits(project, command):
    """The first has a module that the second lacks, and the other way round. The second is checked out."""
    project.write("bin/train.py", "import importlib, sys, model\nimportlib.import_module('model.' + sys.argv[1])\n")
    for module in ("old", "new"):
        project.recipe(module, f"{command} {module}", launcher="node")
    commits = []
    for module in ("old", "new"):
        shutil.rmtree(project.tree / "src", ignore_errors=True)
        project.write("src/model/__init__.py", f"print('{module} package')\n")
        project.write(f"src/model/{module}.py", "")
        commits.append(project.commit())
    return commits


def jobs_at(project, commits, environment):
    project.call("diff", *commits, "--job", "*", env=environment.variables)
    return [by_name(project.json("show", number)) for number in (1, 2)]


def statuses(jobs):
    return {name: job["status"] for name, job in jobs.items()}


@pytest.mark.parametrize("way", [name for name in vars(Environment) if name.startswith("by_")])
def test_each_commit_imports_its_own_code(project, environment, way):
    commits = two_commits(project, "python3 bin/train.py")
    getattr(environment, way)()
    old, new = jobs_at(project, commits, environment)
    assert statuses(old) == {"old": "passed", "new": "failed"}
    assert statuses(new) == {"old": "failed", "new": "passed"}
    assert old["new"]["diagnosis"]["category"] == "import_error"
    assert "old package" in project.call("logs", 1, "old").stdout


def test_an_installed_copy_is_used_only_if_it_is_the_commits(project, environment):
    commits = two_commits(project, "python3 bin/train.py")
    environment.install_a_copy()
    old, new = jobs_at(project, commits, environment)
    assert statuses(old) == {"old": "failed", "new": "failed"}
    assert "model/__init__.py is not this commit's code" in old["new"]["diagnosis"]["summary"]
    assert new["new"]["status"] == "passed"


# The agent sees a Python without the guard only in /proc. So this script ends once its check has begun.
UNTIL_CHECKED = """import importlib, os, sys, time
while not os.path.exists(os.environ["MARKS"] + "/check" + os.environ["MESHCI_PIPELINE"]):
    time.sleep(0.02)
importlib.import_module("model." + sys.argv[1])
"""


def checked_jobs(project, environment, python, way, while_checked="0"):
    """Runs two commits with a Python that lacks the guard. Each check first runs `while_checked`."""
    project.write("bin/until_checked.py", UNTIL_CHECKED)
    commits = two_commits(project, f"{python} bin/until_checked.py")
    getattr(environment, way)()
    mark = "os.environ['MARKS'] + '/check' + os.environ['MESHCI_PIPELINE']"
    hook = f"not os.path.exists({mark}) and (open({mark}, 'w'), {while_checked})"
    (environment.site / "hook.pth").write_text(
        f"import os, sys, time; 'answer(' in open('/proc/self/cmdline').read() and {hook}\n"
    )
    project.call("diff", *commits, "--job", "new", env=environment.variables)
    return [by_name(project.json("show", number))["new"] for number in (1, 2)]


@pytest.mark.parametrize(
    ("way", "python", "leak"),
    [
        ("by_pth_file", "PYTHONPATH=. python3", "src/model"),
        ("by_finder", "python3 -I", "src/model"),
        ("install_a_copy", "python3 -E", "site-packages/model"),
    ],
)
def test_a_python_without_the_guard_fails_only_where_it_would_find_other_code(project, environment, way, python, leak):
    old, new = checked_jobs(project, environment, python, way)
    assert f"{leak}, which is not this commit's code" in old["diagnosis"]["summary"]
    assert "PYTHONPATH=src:$PYTHONPATH" in old["diagnosis"]["advice"]
    assert new["status"] == "passed"


@pytest.mark.parametrize(
    ("while_checked", "says"),
    [
        # This is longer than the agent waits, after a job's end, for anything but this check.
        ("time.sleep(5)", "src/model, which is not this commit's code"),
        ("os._exit(os.write(2, b'broken'))", "check that the job's python3 imports this commit's code: broken"),
    ],
    ids=["slow", "broken"],
)
def test_a_job_does_not_pass_before_its_python_has_answered(project, environment, while_checked, says):
    old, new = checked_jobs(project, environment, "unset PYTHONPATH; python3", "by_finder", while_checked)
    assert says in old["diagnosis"]["summary"]
    assert new["status"] == ("failed" if "broken" in says else "passed")


def test_a_python_without_the_guard_passes_if_its_own_path_comes_first(project, environment):
    commits = two_commits(project, "PYTHONPATH=src python3 bin/train.py")
    environment.by_pth_file()
    assert jobs_at(project, commits, environment)[0]["old"]["status"] == "passed"


def test_scripts_of_the_users_tree_do_not_stand_in_for_the_commits(project, environment):
    project.recipe("by_path", "train", launcher="node")
    project.recipe("by_name", f"python3 '{project.tree}/bin/train'", launcher="node")
    commits = []
    for status in (1, 0):
        project.write("bin/train", f"#!/usr/bin/env python3\nraise SystemExit({status})\n")
        (project.tree / "bin/train").chmod(0o755)
        commits.append(project.commit())
    environment.variables["PATH"] += f":{project.tree}/bin"
    old, new = jobs_at(project, commits, environment)
    assert (set(statuses(old).values()), set(statuses(new).values())) == ({"failed"}, {"passed"})
    assert "is not this commit's" in old["by_name"]["diagnosis"]["summary"]


def test_what_belongs_to_no_commit_is_used_where_it_is(project, environment):
    project.write(".gitignore", ".venv\nvendor\n")
    project.write("vendor/extra.py", "print(__file__)\n")
    project.write("hooks/sitecustomize.py", "print('customized')\n")
    (environment.site / "installed.py").write_text("print(__file__)\n")
    project.recipe("a", "python3 -c 'import extra, installed'", launcher="node")
    project.commit()
    project.run(env=environment.variables | {"PYTHONPATH": f"{project.tree}/vendor:{project.tree}/hooks"})
    assert project.log("a") == ["customized", f"{project.tree}/vendor/extra.py", f"{environment.site}/installed.py"]


def test_a_path_that_a_set_up_line_exports_leads_to_the_snapshot_too(lab, project):
    lab.configure(setup=[f"export PYTHONPATH='{project.tree}/src'"])
    project.write("src/model.py", "print('as it was')\n")
    edit = f"echo 'print(0)' > '{project.tree}/src/model.py'"
    project.recipe("a", f"{edit}; {sys.executable} -c 'import model'", launcher="node")
    lab.run()
    assert project.log("a") == ["as it was"]
