"""What the package inside a job records, with real interpreters and the real agent."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from lone_agent import LoneAgent, write

LAYERS = """class Model:
    def forward(self):
        return (lambda: 1)()

    def unused(self):
        pass

def on_rank_1(): pass
def in_fork(): pass
def in_spawn(): pass
def before_kill(): pass
"""
TRAIN = """import glob, importlib, inspect, multiprocessing, os, pathlib, subprocess, traceback
import kernels, layers

if __name__ == "__main__":
    layers.Model().forward()
    if os.environ["RANK"] == "1":
        layers.on_rank_1()
    for method in ("fork", "spawn"):
        worker = multiprocessing.get_context(method).Process(target=getattr(layers, "in_" + method))
        worker.start()
        worker.join()
    if os.fork() == 0:
        layers.before_kill()
        os.kill(os.getpid(), 9)
    os.wait()
    importlib.import_module("linked.vision")
    try:
        import models.audio
    except ImportError:
        pass
    traceback.format_stack(), inspect.stack()
    inspect.getsource(kernels)
    pathlib.Path("data/a\\tb.json").read_text()
    os.path.exists("absent.yaml")
    glob.glob("configs/*.yaml")
    pathlib.Path("output.txt").write_text("")
    subprocess.run(["cat", "data/for_cat.txt"], check=True)
"""
# The import guard looks for the project's name in these.
PACKAGING = {"pyproject.toml", "setup.cfg", "setup.py"}


@pytest.fixture
def job(tmp_path):
    made = LoneAgent(tmp_path)
    shutil.rmtree(made.venv)
    write(made.tree / "layers.py", LAYERS)
    write(made.tree / "train.py", "import layers\nlayers.Model().forward()\n")
    yield made
    made.close()


@pytest.fixture
def new_python(torch_path):
    """It is 3.12 or later."""
    return Path(shutil.which("torchrun", path=torch_path)).parent / "python3"


def record_of(job, command, **options):
    job.run(command, **options)
    assert job.agents[-1].returncode == 0, output_of(job)
    (record,) = job.events("code_record")
    return record


def output_of(job):
    return b"".join(body for kind, body in job.raw_events() if kind == "output").decode()


def functions_of(record):
    return {
        path: set(file["functions"]) if file["knows_functions"] else None for path, file in record["imported"].items()
    }


@pytest.mark.parametrize("knows_functions", [True, False], ids=["new", "debians"])
def test_a_record_has_what_every_rank_worker_and_child_used(job, new_python, knows_functions):
    if not knows_functions and sys.version_info >= (3, 12):
        pytest.skip("needs the tests' own Python to be older than 3.12")
    write(job.tree / "train.py", TRAIN)
    write(job.tree / "run.sh", 'echo scripts/*; "$1" train.py')
    for name in ("kernels.py", "models/vision.py", "models/unused.py", "configs/a.yaml", "scripts/a.sh"):
        write(job.tree / name, "# Nothing.\n")
    for name in ("a\tb.json", "for_cat.txt", "unused.txt"):
        write(job.tree / "data" / name, "")
    (job.tree / "linked").symlink_to("models")
    python = new_python if knows_functions else sys.executable
    record = record_of(job, f"sh run.sh {python}", launch={"ranks_per_node": 2})

    ran = {"Model.forward", "Model.forward.<locals>.<lambda>", "on_rank_1", "in_fork", "in_spawn", "before_kill"}
    functions = {"train.py": set(), "kernels.py": set(), "models/vision.py": set(), "layers.py": ran}
    assert functions_of(record) == (functions if knows_functions else dict.fromkeys(functions))
    opened = {"run.sh", "kernels.py", "data/a\tb.json", "data/for_cat.txt", "linked"}
    asked_about = {"absent.yaml", "models"}  # The import guard asks whether a package's folder is a link.
    assert set(record["opened"]) - PACKAGING == opened | (asked_about if knows_functions else {"train.py"})
    assert record["listed"] == ["configs", "scripts"]
    assert {"glob", "os", "models.audio"} <= set(record["sought"])
    assert (record["gap"], output_of(job)) == (None, "scripts/a.sh\n" * 2)


def test_a_record_has_what_os_path_was_asked_about(job, new_python):
    questions = {"exists", "lexists", "isfile", "islink", "ismount", "getsize", "getatime", "getmtime", "getctime"}
    for name in questions:
        write(job.tree / name, "")
    write(job.tree / "train.py", f"import os\nfor name in {questions}:\n    getattr(os.path, name)(name)\n")
    assert set(record_of(job, f"{new_python} train.py")["opened"]) - PACKAGING == questions


def test_a_function_that_torch_compile_inlines_counts_as_run(job, new_python):
    text = "import torch\ndef inner(x): return x + 1\ndef outer(x): return inner(x) * 2\ndef unused(): pass\n"
    write(job.tree / "train.py", text + "torch.compile(outer, backend='eager', fullgraph=True)(torch.ones(2))\n")
    record = record_of(job, f"{new_python} train.py")
    assert (functions_of(record), record["gap"]) == ({"train.py": {"inner", "outer"}}, None)


CHILD = "python3 -c 'import os, subprocess, sys; subprocess.run([sys.executable, {}, \"pass\"], env={})'"


@pytest.mark.parametrize(
    ("command", "gap"),
    [
        ("true", "no_python"),
        ("if [ $RANK = 0 ]; then python3 train.py; else python3 -E train.py; fi", "unrecorded"),
        ("python3 -c pass; python3 -S train.py", "unrecorded"),
        ("python3 -c pass; PYTHONPATH=. python3 -m train", "unrecorded"),
        (CHILD.format('"-Ic"', None), "unrecorded"),
        (CHILD.format('"-c"', {}), "unrecorded"),
        ("python3 -c pass; grep -q Model layers.py", "unrecorded"),
        ('python3 train.py; printf fun > "$PYTHONPATH/../records/1.code"', "cut"),
    ],
    ids=["no_python", "one_rank", "no_site", "own_path", "isolated_child", "bare_child", "other_reader", "cut"],
)
def test_a_record_is_incomplete_where_something_may_have_been_missed(job, command, gap):
    assert record_of(job, command, launch={"ranks_per_node": 2})["gap"] == gap


def test_an_imported_file_that_another_program_reads_counts_whole(job):
    record = record_of(job, "python3 train.py; grep -q Model layers.py")
    assert (set(record["opened"]) - PACKAGING, record["gap"]) == ({"layers.py"}, None)


@pytest.mark.parametrize(
    "harm",
    [
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))",
        "import meshci_hook.file_use; meshci_hook.file_use.name_in_tree = lambda _: 1 / 0",
    ],
    ids=["no_room", "bug"],
)
def test_a_fault_in_the_package_is_a_gap_and_the_job_goes_on(job, harm):
    write(job.tree / "train.py", f"{harm}\nimport layers\nprint(layers.Model().forward())\n")
    assert (record_of(job, "python3 -B train.py")["gap"], output_of(job)) == ("recorder_failed", "1\n")


def test_a_job_runs_where_the_package_cannot_be_written(job):
    write(job.root / "attempt-0/imports", "Not a folder.")
    assert record_of(job, "python3 train.py")["gap"] in ("recorder_failed", "unrecorded")


def test_a_job_keeps_its_descriptors_and_its_timeouts(job):
    text = """import os, signal
assert os.open("/dev/null", os.O_RDONLY) == 3
os.closerange(3, 1000)
mine = os.dup2(os.open("mine", os.O_WRONLY | os.O_CREAT), 200)
import layers

def on_alarm(*_):
    raise TimeoutError
signal.signal(signal.SIGALRM, on_alarm)
import meshci_hook.tree
meshci_hook.tree.getcwd = lambda: signal.raise_signal(signal.SIGALRM)
try:
    open("mine")
except TimeoutError:
    print(os.fstat(mine).st_size)
"""
    write(job.tree / "train.py", text)
    record = record_of(job, "python3 train.py")
    assert (set(record["imported"]), record["gap"], output_of(job)) == ({"train.py", "layers.py"}, None, "0\n")


def test_the_next_sitecustomize_runs_and_the_search_path_still_leads_to_the_hook(job):
    write(job.tree / "hooks/sitecustomize.py", "print('next')")
    again = "os.execve(sys.executable, [sys.executable, 'train.py'], {'PYTHONPATH': ':'.join(sys.path), 'RANK': '0'})"
    record = record_of(job, f'python3 -uc "import os, sys; {again}"', PYTHONPATH="hooks")
    assert set(record["imported"]) == {"hooks/sitecustomize.py", "train.py", "layers.py"}
    assert (record["gap"], output_of(job)) == (None, "next\nnext\n")


def test_with_recording_off_only_the_environment_is_known(job, new_python):
    found = job.run(f"{new_python} -c 'import sys; print(sys.monitoring.get_tool(4))'", launch={"record": False})
    assert ("torch" in found["packages"], job.events("code_record"), output_of(job)) == (True, [], "None\n")


def test_every_python_of_pyenvs_runs_as_it_would_alone(job):
    versions = list(Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")).glob("versions/[23].*[0-9]"))
    if not versions:
        pytest.skip("needs pyenv with a Python, which Debian 12 lacks: see https://github.com/pyenv/pyenv#installation")
    write(job.root / "hooks/sitecustomize.py", "print('next')")
    for folder in versions:
        version = tuple(map(int, folder.name.split(".")))
        record = record_of(job, f"{folder}/bin/python -B train.py", PYTHONPATH=str(job.root / "hooks"))
        assert (output_of(job), record["gap"] is None) == ("next\n", version >= (3, 8)), folder
        assert version < (3, 6) or job.events("environment")[-1]["versions"]["python"] == folder.name
        assert version < (3, 8) or set(record["opened"]) <= PACKAGING, folder


def test_a_job_with_record_false_is_chosen_for_code_that_it_never_ran(project):
    project.write("unused.py", "A = 1\n")
    project.recipe("recorded", f"{sys.executable} -c pass", nodes=2)
    project.recipe("unrecorded", f"{sys.executable} -c pass", record=False)
    base = project.commit()
    project.run()
    project.write("unused.py", "A = 2\n")
    (job,) = project.json("plan", project.tree, "--changed-since", base)["jobs"]
    assert (job["name"], job["choice"]["reasons"][0]["kind"]) == ("unrecorded", "no_record")
