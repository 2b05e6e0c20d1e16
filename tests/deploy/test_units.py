"""The systemd units, as they are, under a real systemd."""

import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BIN, PATIENCE_S, ROOT, wait_for

UNITS = ["meshci.service", "ci-agent.service"]
STATE = ["--state", "/var/lib/meshci"]
FORGE = {"repository": "acme/train", "token_file": "token", "webhook_secret_file": "token", "trust_writers": True}
WITH_PULLS = {"git": "/etc/meshci/tree", "config": "tree/meshci.yaml", "github": FORGE}

pytestmark = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")


class Machine:
    def __init__(self, init):
        self.init = init

    def call(self, *words, user="0"):
        command = ["nsenter", "--target", self.init, "--all", "--setuid", user, "--setgid", user, "env", "-i"]
        command += ["PATH=/usr/local/bin:/usr/bin", *words]
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, check=False)

    def systemctl(self, *words):
        done = self.call("systemctl", *words)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def meshci(self, *words):
        return self.call("meshci", *words, *STATE, user="900")


@contextlib.contextmanager
def own_cgroup():
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    own = Path("/proc/self/cgroup").read_text().partition("0::/")[2].strip()
    try:
        folder = next(Path(one[1], own, f"meshci-test-{os.getpid()}") for one in mounts if one[2] == "cgroup2")
        folder.mkdir()
    except (StopIteration, OSError) as error:
        pytest.skip(f"needs a cgroup of version 2: {error}")
    try:
        yield folder
    finally:
        wait_for(lambda: "populated 0" in (folder / "cgroup.events").read_text())
        for path, _, _ in os.walk(folder, topdown=False):
            os.rmdir(path)


def lay_out(folder, project):
    check = "meshci serve --config /etc/meshci/pulls.yaml --check --offline"
    files = {
        "etc/passwd": "root:x:0:0::/root:/bin/sh\nmeshci:x:900:900::/var/lib/meshci:/bin/sh\n",
        "etc/group": "root:x:0:\nmeshci:x:900:\n",
        "etc/meshci/service.yaml": "min_free_gib: 0.001\nprojects: {p: {tree: tree}}",
        "etc/meshci/pulls.yaml": json.dumps({"projects": {"p": WITH_PULLS}}),
        "etc/meshci/token": "long enough",
        "out/console": "",
        "units/service.d/log.conf": "[Service]\nStandardOutput=append:/out/console",  # There is no journal.
        # It fails unless a pull request's sandbox can be made within the unit's own.
        "units/meshci.service.d/check.conf": f"[Service]\nExecStartPre={check}",
        **{f"units/{name}.target": "[Unit]\nDefaultDependencies=no" for name in ("basic", "sysinit")},
        **{f"units/{name}": (ROOT / "deploy" / name).read_text() for name in UNITS},
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    shutil.copytree(project.tree, folder / "etc/meshci/tree")
    (folder / "bin").mkdir()
    for name in ("meshci", "ci-agent", "meshci-probe"):
        shutil.copy(BIN / name, folder / "bin")


@contextlib.contextmanager
def booted(folder, project):
    if os.geteuid() != 0 or subprocess.run(["unshare", "--pid", "--net", "true"], check=False).returncode != 0:
        pytest.skip("needs root and namespaces, to start a systemd")
    lay_out(folder, project)
    with own_cgroup() as cgroup, subprocess.Popen([Path(__file__).with_name("boot-systemd"), folder, cgroup]) as outer:
        try:
            machine = Machine(wait_for(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text).strip())
            wait_for(lambda: Path(f"/proc/{machine.init}/comm").read_text() == "systemd\n")
            wait_for(lambda: machine.call("systemctl", "is-active", "basic.target").returncode == 0)
            yield machine
        finally:
            outer.kill()
            print((folder / "out/console").read_text())


@pytest.mark.parametrize("unit", UNITS)
def test_systemd_analyze_accepts_the_unit_and_finds_it_hardened(unit, tmp_path):
    # It looks for the program, which need not be installed here.
    text = (ROOT / "deploy" / unit).read_text().replace("ExecStart=", f"ExecStart={BIN}/")
    (tmp_path / unit).write_text(text)
    done = subprocess.run(["systemd-analyze", "verify", "--man=no", tmp_path / unit], capture_output=True, check=False)
    assert (done.returncode, done.stderr.count(unit.encode())) == (0, 0), done.stderr
    # It counts each namespace that a pull request's sandbox needs as a weakness.
    threshold = f"--threshold={40 if unit == 'meshci.service' else 30}"
    subprocess.run(["systemd-analyze", "security", "--offline=yes", threshold, tmp_path / unit], check=True)


@pytest.mark.release_only
def test_a_restart_leaves_a_running_job_alive_and_the_sandbox_lets_it_work(project, tmp_path):
    wait = "mktemp /tmp/started.XXXXXX; until [ -e /tmp/go ]; do sleep 0.1; done"
    project.configure(work_dir="/shared/ci")
    project.recipe("a", f"{wait}; ! touch /out/escaped && meshci-probe ep-parity")
    with booted(tmp_path / "machine", project) as machine:
        (tmp_path / "machine/out").chmod(0o777)
        machine.systemctl("start", *UNITS)
        wait_for(lambda: '"listening"' in (tmp_path / "machine/out/console").read_text())
        token = machine.meshci("token", "create", "--role", "operator").stdout.strip()
        start = (
            "import sys, urllib.request as u; u.urlopen(u.Request(sys.argv[1], b'{}', {'Authorization': sys.argv[2]}))"
        )
        started = machine.call("python3", "-c", start, "http://127.0.0.1:8080/api/v1/pipelines", f"Bearer {token}")
        assert started.returncode == 0, started.stderr
        wait_for(lambda: machine.call("ls", "/tmp").stdout.count("started") == 2)

        before = machine.systemctl("show", "--property=MainPID", "meshci")
        machine.systemctl("reload", "meshci")
        wait_for(lambda: '"reloaded"' in (tmp_path / "machine/out/console").read_text())
        machine.systemctl("restart", *UNITS)
        assert machine.systemctl("show", "--property=MainPID", "meshci") != before
        machine.call("touch", "/tmp/go")

        wait_for(lambda: json.loads(machine.meshci("show", "1", "--json").stdout)["status"] != "running")
        (job,) = json.loads(machine.meshci("show", "1", "--json").stdout)["jobs"]
        assert [attempt["status"] for attempt in job["attempts"]] == ["passed"], job["diagnosis"]
        wait_for(lambda: json.loads(machine.meshci("nodes", "/etc/meshci/tree", "--json").stdout)["nodes"])
