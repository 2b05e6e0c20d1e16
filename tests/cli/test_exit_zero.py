"""A job that exits 0 fails if its output ends in a failure that it did not outlive."""

import sys

from harness import Project, blame

STEPS = "for step in range(3): print(f'step {step} | loss 1.0')\n"
OPTIONAL = "import traceback\ntry:\n    import absent\nexcept ImportError:\n    traceback.print_exc()\n"
FILES = {
    "train.py": STEPS,
    "crash.py": STEPS + "raise RuntimeError('CUDA error: an illegal memory access was encountered')\n",
    "finally.py": "try:\n    {}['mask']\nfinally:\n    print('cleaning up')\n",
    "reraises.py": "import traceback\ntry:\n    {}['mask']\nexcept KeyError:\n    traceback.print_exc()\n    raise\n",
    "swallows.py": "import traceback\ndef main():\n    try:\n        {}['mask']\n    except KeyError:\n"
    "        traceback.print_exc()\nmain()\n",
    "segfault.py": STEPS + "import ctypes\nctypes.string_at(0)\n",
    "killed.py": STEPS + "import os\nos.kill(os.getpid(), 9)\n",
    "optional.py": OPTIONAL + "print('using the slow path')\n",
    "quiet_ranks.py": OPTIONAL + "import os\nif os.environ['RANK'] == '0':\n    " + STEPS,
    "one_rank.py": STEPS + "import os\nif os.environ['RANK'] == '3': {}['mask']\n",
    "endless.py": "while True: print('y')\n",
    "shutdown.py": STEPS + "import atexit, threading\n"
    "class Loader:\n    def __del__(self): raise OSError('worker is gone')\n"
    "loader = Loader()\n"
    "thread = threading.Thread(target=lambda: 1 / 0)\nthread.start()\nthread.join()\n"
    "atexit.register(lambda: [][0])\n"
    "print('[rank0]:[W311 09:14:02.1 ProcessGroupNCCL.cpp:1524] Warning: no destroy_process_group()')\n"
    "print(\"gpu1:77:99 [0] misc/strongstream.cc:60 NCCL WARN Cuda failure 'driver shutting down'\")\n",
    "test_expected.py": "import os\ndef test_it():\n    assert os.system('python3 crash.py')\n",
    "test_wrong.py": "import unittest\nclass Test(unittest.TestCase):\n    def test_it(self): assert 1 == 2\n",
}
PYTEST = f"{sys.executable} -m pytest -p no:cacheprovider"


def run_all(project: Project, commands: dict[str, str], **ci: object) -> dict[str, dict]:
    for name, text in FILES.items():
        project.write(name, text)
    for name, command in commands.items():
        project.recipe(name, command, **{"nproc_per_node": 1, **ci})
    return project.run()


def test_a_failure_that_ends_the_output_fails_the_job(project: Project) -> None:
    cases = {
        "tee": ("python3 crash.py 2>&1 | tee /dev/null", "cuda_error"),
        "late_steps": ("python3 crash.py | tail", "cuda_error"),
        "wait": ("python3 crash.py & wait", "cuda_error"),
        "wrapper": ("python3 crash.py; date; echo Training finished", "cuda_error"),
        "inline": ("python3 -c 'import absent' || true; echo done", "import_error"),
        "finally": ("python3 finally.py; echo done", "code_error"),
        "reraises": ("python3 reraises.py; echo done", "code_error"),
        "swallows": ("python3 swallows.py", "code_error"),
        "segfault": ("python3 segfault.py; true", "crash"),
        "killed": ("bash -c 'python3 killed.py; true'", "unknown"),
        "no_program": ("absent-trainer 2>&1 | tee /dev/null", "environment"),
        "no_script": ("python3 absent.py 2>&1 | tee /dev/null", "environment"),
        "zero_for_nan": ("""echo "{'loss': 0.0, 'grad_norm': nan, 'epoch': 0.1}\"""", "numerics"),
        "nan_in_words": ("echo the loss is nan", "numerics"),
    }
    jobs = run_all(project, {name: command for name, (command, _) in cases.items()})
    assert {name: (job["diagnosis"] or {}).get("category") for name, job in jobs.items()} == {
        name: category for name, (_, category) in cases.items()
    }
    assert {job["status"] for job in jobs.values()} == {"failed"}
    assert "exited 0" in jobs["tee"]["diagnosis"]["advice"]
    assert all(job["diagnosis"]["evidence"] for job in jobs.values())

    assert project.call("retriage").returncode == 0
    assert [job["diagnosis"] for job in project.json("show", "last")["jobs"]] == [
        job["diagnosis"] for job in jobs.values()
    ]


def test_an_error_that_was_outlived_does_not(project: Project) -> None:
    commands = {
        "optional": "python3 optional.py 2>&1 | tee /dev/null",
        "inline": f"python3 -c '{OPTIONAL}'; echo ok",
        "fallback": "python3 crash.py || python3 train.py",
        "yes": "yes | head -n 1",
        "broken_pipe": "python3 endless.py | head -n 1",
        "shutdown": "python3 shutdown.py",
        "helper": "bash -c 'sleep 100 & python3 train.py; kill -9 $!; wait $!; true'",
        "remark": "echo we stop if the loss is nan; python3 train.py",
    }
    jobs = run_all(project, commands)
    assert {name: job["diagnosis"] for name, job in jobs.items() if job["status"] != "passed"} == {}


def test_a_test_runner_has_the_last_word(project: Project) -> None:
    commands = {
        "expected": f"{PYTEST} -s test_expected.py 2>&1 | tee /dev/null",
        "pytest": f"{PYTEST} test_wrong.py 2>&1 | tee /dev/null",
        "quiet": f"{PYTEST} -q test_wrong.py; echo done",
        "unittest": "python3 -m unittest test_wrong 2>&1 | tee /dev/null",
    }
    jobs = run_all(project, commands)
    assert {name for name, job in jobs.items() if job["status"] == "passed"} == {"expected"}


def test_each_rank_is_judged_by_its_own_output(project: Project) -> None:
    commands = {name: f"python3 {name}.py 2>&1 | tee /dev/null" for name in ("one_rank", "quiet_ranks")}
    jobs = run_all(project, commands, nodes=2, nproc_per_node=2)
    assert blame(jobs["one_rank"]) == ("code_error", 3)
    assert jobs["quiet_ranks"]["status"] == "passed"
