"""The environment that `ci-agent exec` records. Interpreters are real; packages and NVIDIA's files are written here."""

import json
import os
import platform
import shutil
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import pytest
from fake_node import FakeNode
from harness import BIN, PATIENCE_S, wait_for

UNTIL_END = "import os, time\nwhile not os.path.exists('end'): time.sleep(0.02)\n"


def write(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def install(folder, name, version, origin=None):
    record = folder / f"{name.replace('-', '_')}-{version}.dist-info"
    write(record / "METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    if origin:
        write(record / "direct_url.json", json.dumps(origin))
    return record


class Job:
    """Runs the agent alone. Of its two virtual environments `other` is on PATH, and `.venv` is in the checkout."""

    def __init__(self, root):
        self.root, self.tree, self.agents = root, root / "the tree", []
        self.venv = self.tree / ".venv"
        self.site, self.other_site = self.make_venv(self.venv, "2"), self.make_venv(root / "other", "1")
        self.variables = {
            "PATH": f"{root}/other/bin:{root}/bin:/usr/bin:/bin",
            "HOME": str(root),
            "VENV": str(self.venv),
        }
        write(self.tree / "train.py", "import missing")
        write(self.tree / "wait.py", UNTIL_END)

    @staticmethod
    def make_venv(folder, version):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True, timeout=PATIENCE_S)
        (site,) = folder.glob("lib/*/site-packages")
        install(site, "lib", version)
        return site

    def start(self, command, node=0, launcher="ranks", path=os.environ["PATH"], **variables):
        self.folder = self.root / f"attempt-{len(self.agents)}"
        self.spool = self.folder / f"node-{node}.spool"
        variables = {**self.variables, "CUDA_VISIBLE_DEVICES": "", **variables}
        launch = {"command": command, "launcher": launcher, "nodes": node + 1, "time_limit_s": PATIENCE_S}
        write(self.folder / "launch.json", json.dumps({**launch, "checkout": str(self.tree), "variables": variables}))
        write(self.folder / "port", "29500")
        words = [BIN / "ci-agent", "exec", self.folder, "--node", str(node), "--master-addr", "127.0.0.1"]
        self.agents.append(subprocess.Popen(words, env={**os.environ, "PATH": path}))

    def events(self, kind=None):
        data, found = self.spool.read_bytes() if self.spool.exists() else b"", []
        while len(data) >= 32 and len(data) >= (size := struct.unpack_from("<I", data, 4)[0]):
            body = 32 + struct.unpack_from("<H", data, 10)[0]
            found.append((data[32:body].decode(), data[body:size]))
            data = data[size:]
        return [json.loads(body) for name, body in found if name == kind] if kind else [name for name, _ in found]

    def finish(self, strays=0):
        self.agents[-1].wait(PATIENCE_S)
        assert self.events()[-1] == "node_finished"
        assert self.events("node_finished")[0]["strays_killed"] == strays
        return (self.events("environment") or [None])[-1]

    def run(self, command, **options):
        self.start(command, **options)
        return self.finish()

    def end(self):
        (self.tree / "end").touch()
        return self.finish()


@pytest.fixture
def job(tmp_path):
    made = Job(tmp_path)
    yield made
    for agent in made.agents:
        agent.terminate()
        agent.wait(PATIENCE_S)


@pytest.mark.parametrize(
    ("command", "version"),
    [
        ("python3 train.py", "1"),
        ('"$VENV/bin/python" -u train.py 2>&1 | cat', "2"),
        ("cd .venv/bin && A=1 exec timeout 60 ./python ../../train.py", "2"),
        (". .venv/bin/activate && python train.py", "2"),
        ("(. .venv/bin/activate); python train.py", "1"),
        ('export PATH="$PWD/.venv/bin:$PATH"; python train.py', "2"),
        ('env PATH="$VENV/bin" python train.py', "2"),
        (".venv/bin/python train.py; python3 -m pip list", "2"),
        ("bash -eo pipefail scripts/outer.sh python", "2"),
        ("scripts/outer.sh python", "2"),
        ('readonly PY="$VENV/bin/python"; "$PY" train.py', "2"),
        ("entry", "2"),
        ("uv run --frozen train.py", "2"),
        ("uv run --python /usr/bin/python3 --extra test train.py", "2"),
        ("uv run scripts/plain.sh", "2"),
        ("scripts/plain.sh", "1"),
        ("conda run -n named python train.py", "2"),
        ('eval "$(conda shell.bash hook)"; conda activate named; python train.py', "2"),
    ],
)
def test_the_commands_python_is_found_though_it_never_starts(job, command, version):
    outer = (
        '#!/usr/bin/env bash\nHERE="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"\nsource "$HERE/env.sh"\n"$@" a.py'
    )
    write(job.tree / "scripts/outer.sh", outer, 0o755)
    write(job.tree / "scripts/env.sh", 'source "$HERE/../.venv/bin/activate"')
    write(job.tree / "scripts/plain.sh", "#!/bin/sh\npython3 train.py", 0o755)
    write(job.root / "bin/entry", f"#!/bin/sh\n'''exec' \"{job.venv}/bin/python\" \"$0\" \"$@\"\n' '''", 0o755)
    (job.venv / "conda-meta").mkdir()
    (job.root / ".conda/envs").mkdir(parents=True)
    (job.root / ".conda/envs/named").symlink_to(job.venv)
    found = job.run(f"exit 1; {command}")
    assert (found["packages"], found["versions"]["python"]) == ({"lib": version}, platform.python_version())


def test_a_pyenv_shim_leads_to_the_version_that_the_job_chose(job):
    shims = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"), "shims")
    versions = [path.name for path in shims.parent.glob("versions/[23].*[0-9]")]
    if not versions:
        pytest.skip("needs pyenv with a Python, which Debian 12 lacks: see https://github.com/pyenv/pyenv#installation")
    for version in versions:
        found = job.run("exit; python train.py", PATH=f"{shims}:/usr/bin:/bin", PYENV_VERSION=version)
        assert (found["versions"]["python"], "pip" in found["packages"]) == (version, True)


def test_a_long_job_is_recorded_early_and_as_a_short_one_is(job):
    short = job.run(".venv/bin/python train.py")
    job.start(".venv/bin/python wait.py")
    assert wait_for(lambda: job.events("environment")) == [short]
    job.end()
    assert job.events("environment") == [short]


def test_what_the_job_installs_is_in_its_last_record(job):
    job.start(".venv/bin/python wait.py")
    wait_for(lambda: job.events("environment"))
    os.utime(install(job.site, "lib", "10"), (time.time() + 5,) * 2)
    job.end()
    assert [one["packages"] for one in job.events("environment")] == [{"lib": "2"}, {"lib": "10"}]


def test_an_environment_that_the_job_removes_is_remembered(job):
    job.start(".venv/bin/python wait.py; rm -r .venv")
    wait_for(lambda: job.events("environment"))
    assert job.end()["packages"] == {"lib": "2"}


@pytest.mark.parametrize("choice", ['eval "PATH=\\$VENV/bin"', "if true; then . .venv/bin/activate; fi"])
def test_a_python_that_cannot_be_read_from_the_command_is_seen_and_never_guessed(job, choice):
    assert job.run(f"exit 1; {choice}; python wait.py") == {"packages": {}, "versions": {}, "gpu_memory_gib": None}
    job.start(f"{choice}; python wait.py")
    wait_for(lambda: job.events("environment"))
    assert job.end()["packages"] == {"lib": "2"}


def test_of_two_pythons_the_one_with_pytorch_is_the_jobs(job):
    command = ".venv/bin/python train.py; python3 upload.py"
    assert job.run(command)["packages"] == {"lib": "1"}
    install(job.site, "torch", "2.9.0")
    assert job.run(command)["packages"] == {"lib": "2", "torch": "2.9.0"}


def test_the_search_path_is_the_jobs_and_the_first_install_wins(job):
    install(job.tree / "deps", "lib", "3")
    install(job.root / "extra", "From.Pth", "4")
    write(job.other_site / "extra.pth", str(job.root / "extra"))
    install(job.root / "layer", "layered", "5")
    write(job.other_site / "layer.pth", f"import site; site.addsitedir({str(job.root / 'layer')!r})")
    assert job.run("PYTHONPATH=deps python3 train.py")["packages"] == {"lib": "3", "from-pth": "4", "layered": "5"}
    assert job.run("python3 -E train.py", PYTHONPATH="deps")["packages"]["lib"] == "1"
    assert job.run("PYTHONPATH=deps; python3 train.py")["packages"]["lib"] == "1"


def test_the_users_own_packages_count_outside_a_virtual_environment(job):
    install(job.root / ".local" / job.site.relative_to(job.venv), "mine", "1")
    python = Path(sys.executable).resolve()
    assert job.run(f"{python} train.py")["packages"]["mine"] == "1"
    assert "mine" not in job.run(f"{python} -s train.py")["packages"]


def test_a_commit_is_recorded_and_nothing_that_follows_the_checkout(job):
    install(job.site, "git", "5.4.0.dev0", {"url": "https://x/y", "vcs_info": {"vcs": "git", "commit_id": "ab" * 20}})
    install(job.site, "edited", "1.dev7+gabc", {"url": job.tree.as_uri(), "dir_info": {"editable": True}})
    install(job.site, "built", "1.dev7+gabc", {"url": job.tree.as_uri(), "dir_info": {}})
    write(job.tree / "own.egg-info/PKG-INFO", "Name: own\nVersion: 1.dev7+gabc\n")
    write(job.site / "debian.egg-info/PKG-INFO", "Name: debian\nVersion: 6\n")
    write(job.site / "old-7.egg-info", "Name: old\nVersion: 7\n")
    write(job.site / "~emoved-1.dist-info/METADATA", "Name: removed\nVersion: 1\n")
    (job.site / "fifo-1.dist-info").mkdir()
    os.mkfifo(job.site / "fifo-1.dist-info/METADATA")
    assert job.run(".venv/bin/python train.py")["packages"] == {
        **dict.fromkeys(["edited", "own"], "editable"),
        **{"git": "5.4.0.dev0 @ abababababab", "built": "checkout", "debian": "6", "old": "7", "lib": "2"},
    }


def test_no_package_is_imported(job):
    write(job.other_site / "eager.pth", "import os; os.mkdir('imported')")
    write(job.tree / "deps/sitecustomize.py", "import os; os.mkdir('imported')")
    assert job.run("exit; python3 train.py", PYTHONPATH="deps")["packages"] == {"lib": "1"}
    assert not (job.tree / "imported").exists()


def test_a_huge_environment_fits_one_record(job):
    for number in range(5100):
        install(job.site, f"{number:a<100}", "1" * 100)
    job.start(".venv/bin/python wait.py")  # The record at a job's end has a time limit, and the first has none.
    wait_for(lambda: job.events("environment"))
    assert len(job.end()["packages"]) == 5000
    assert job.spool.stat().st_size < 2 << 20


def test_cuda_and_nccl_are_pytorchs_and_else_the_systems(job):
    def versions(**variables):
        found = job.run(".venv/bin/python train.py", CUDA_HOME=str(job.root / "cuda"), **variables)["versions"]
        return found["cuda"], found["nccl"]

    write(job.root / "nccl/libnccl.so.2.21.5", "")
    (job.root / "nccl/libnccl.so.2").symlink_to("libnccl.so.2.21.5")
    job.variables.update(CUDA_VERSION="12.4.0.041", NCCL_VERSION="2.20.5", LD_LIBRARY_PATH=str(job.root / "nccl"))
    assert versions() == ("12.4.0.041", "2.21.5")
    write(job.root / "cuda/version.json", json.dumps({"cuda": {"name": "CUDA SDK", "version": "12.4.1"}}))
    assert versions() == ("12.4.1", "2.21.5")
    write(job.site / "torch/version.py", "cuda: Optional[str] = '12.8'\n")
    assert versions() == ("12.8", "2.21.5")
    for name in ("cuda-cudart_linux-64-1-h_1", "cuda-cudart-dev-1-h_1", "cuda-cudart-12.8.57-h_1", "nccl-2.25.1.1-h_0"):
        write(job.venv / f"conda-meta/{name}.json", "{}")
    assert versions() == ("12.8.57", "2.25.1.1")
    wheels = {"cuda-runtime-cu12": "12.8.90", "nccl-cu12": "2.27.3", "cuda-runtime": "13.0.96", "nccl-cu13": "2.28.9"}
    for name, version in wheels.items():
        install(job.site, f"nvidia-{name}", version)
    assert versions() == ("12.8.90", "2.27.3")
    write(job.site / "torch/version.py", "cuda: Optional[str] = '13.0'\n")
    assert versions() == ("13.0.96", "2.28.9")


def test_the_gpu_is_the_smallest_of_the_jobs_own(job):
    node = FakeNode(job.root / "node")
    node.set_gpus({"memory.total": "1024"}, {}, {"memory.total": "40960", "name": "NVIDIA A100-SXM4-40GB"})
    found = job.run("true", path=node.path, CUDA_VISIBLE_DEVICES="1,2")
    assert (found["versions"]["driver"], found["versions"]["gpu"]) == ("550.90.07", "NVIDIA A100-SXM4-40GB")
    assert found["gpu_memory_gib"] == 40
    assert job.run("true", path=node.path)["gpu_memory_gib"] is None


def test_no_interpreter_starts_for_a_job_without_one_or_on_another_node(job):
    write(job.root / "bin/python3", "#!/bin/sh\ntouch started", 0o755)
    job.variables["PATH"] = f"{job.root}/bin:/usr/bin:/bin"
    assert job.run("true; echo python3 | cat")["packages"] == {}
    assert job.run("exit; python3 train.py", node=1) is None
    assert not (job.tree / "started").exists()
    job.run("exit; python3 train.py")
    assert (job.tree / "started").exists()


def test_a_script_that_calls_itself_is_given_up(job):
    write(job.tree / "loop.sh", ". ./loop.sh; sh loop.sh; . ./loop.sh; python3 train.py")
    assert job.run("exit; sh loop.sh")["packages"] == {}
    assert job.agents[-1].returncode == 0


def hang_python(job):
    write(job.tree / "python3", "#!/bin/sh\necho $$ > draft; mv draft pid; exec sleep 1000", 0o755)
    return lambda: wait_for((job.tree / "pid").exists) and Path("/proc", (job.tree / "pid").read_text().strip())


def test_a_python_that_hangs_fails_no_job_and_is_no_stray(job):
    process = hang_python(job)
    job.start("sleep 1000 & exit; ./python3 train.py")
    assert job.finish(strays=1)["packages"] == {}
    assert job.agents[-1].returncode == 0
    assert not process().exists()


def test_a_signal_cuts_short_the_wait_for_a_check_of_imports(job):
    # Without the signal the agent would wait for five minutes, which is longer than `finish` does.
    guard = "import os, time\nos.symlink(f'/proc/{os.getpid()}', 'checker')\ntime.sleep(1000)"
    write(job.root / "attempt-0/imports/sitecustomize.py", guard)
    job.start('eval ".venv/bin/python -I wait.py"')
    wait_for((job.tree / "checker").exists)
    (job.tree / "end").touch()
    wait_for(lambda: job.events("process_exited"))
    job.agents[-1].send_signal(signal.SIGTERM)
    job.finish()
    assert (job.agents[-1].returncode, (job.tree / "checker").exists()) == (1, False)


def test_a_stuck_file_system_does_not_hold_the_agent(job):
    if not shutil.which("strace") or (os.geteuid() != 0 and Path("/proc/sys/kernel/yama").exists()):
        pytest.skip("needs strace, and the right to attach it to the agent")
    job.start("until [ -e end ]; do sleep 0.1; done; exit; .venv/bin/python train.py")
    stuck = f"--trace-path={job.site}/lib-2.dist-info/METADATA"
    command = ["strace", "-f", "-o", os.devnull, stuck, "--inject=all:delay_enter=1000s", "-p", str(job.agents[-1].pid)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as strace:
        try:
            if "attached" not in (said := strace.stderr.readline()):
                pytest.skip(f"strace says: {said}")
            (job.tree / "end").touch()
            wait_for(lambda: "node_finished" in job.events())
        finally:
            strace.kill()
    assert job.finish()["packages"] == {}


def test_under_torchrun_the_record_is_what_python_itself_lists(job, torch_path):
    listing = """import importlib.metadata as m, json, re
found = {re.sub(r"[-_.]+", "-", one.name).lower(): m.version(one.name) for one in m.distributions()}
json.dump(found, open("listed", "w"))"""
    write(job.tree / "list.py", listing)
    folder = Path(shutil.which("torchrun", path=torch_path)).parent
    job.variables.update(PATH=f"{job.variables['PATH']}:{folder}", MESHCI_ATTEMPT_DIR=str(job.root))
    found = job.run("list.py", launcher="torchrun")["packages"]
    listed = json.loads((job.tree / "listed").read_text())
    assert "torch" in found
    assert found.keys() == listed.keys()
    assert all(version.split(" @ ")[0] in (listed[name], "editable") for name, version in found.items())
