"""A work_dir on a real file system that stops answering holds up only its own jobs."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import by_name, wait_for
from lab import GATED, causes, running_lab


class Mount:
    """A FUSE mount, whose daemon can be stopped."""

    def __init__(self, root):
        self.path, self.files = root / "mount", root / "files"
        self.path.mkdir()
        self.files.mkdir()
        options = "attr_timeout=0,entry_timeout=0,negative_timeout=0"
        self.daemon = subprocess.Popen(["bindfs", "-f", "--no-allow-other", "-o", options, self.files, self.path])
        wait_for(lambda: self.path.is_mount() or self.daemon.poll() is not None)

    def is_open_in(self, process):
        return any(
            Path(os.readlink(one)).is_relative_to(self.path) for one in Path(f"/proc/{process.pid}/fd").iterdir()
        )

    def hang(self, project, driver):
        # FUSE, unlike NFS, lets no process exit while it has a file open there, so the moment is chosen.
        project.suspend(driver)
        while self.is_open_in(driver):
            driver.send_signal(signal.SIGCONT)
            project.suspend(driver)
        self.daemon.send_signal(signal.SIGSTOP)
        driver.send_signal(signal.SIGCONT)

    def thaw(self):
        self.daemon.send_signal(signal.SIGCONT)

    @contextlib.contextmanager
    def hung(self, project, driver):
        try:
            self.hang(project, driver)
            yield
        finally:
            self.thaw()


@pytest.fixture
def mount(tmp_path):
    if not shutil.which("bindfs"):
        pytest.skip("needs bindfs")
    made = Mount(tmp_path)
    if made.daemon.poll() is not None:
        pytest.skip("needs to mount a FUSE file system")
    yield made
    made.daemon.terminate()  # It unmounts as it ends.
    made.daemon.wait()


def test_the_service_says_why_a_job_waits_and_serves_its_other_clusters(mount, service, project):
    settings = json.loads((project.tree / "meshci.yaml").read_text())
    near = settings["clusters"]["c"]
    settings["clusters"] = {"c": {**near, "default": True}, "far": {**near, "work_dir": str(mount.path)}}
    project.write("meshci.yaml", json.dumps(settings))
    for name in "abcd":  # More than a work_dir has threads.
        project.recipe(name, GATED)
    service.start()
    far = service.begin(cluster="far")
    project.await_marks(8)

    def waiting():
        return {job["attempts"][0]["waiting_for"] for job in by_name(project.json("show", far)).values()}

    with mount.hung(project, service.process):
        service.go()
        assert service.ended(service.begin())["status"] == "passed"
        refusal = service.call("POST", "pipelines", {"cluster": "far"})
        assert (refusal.status, f"{mount.path} does not answer" in refusal.text) == (503, True)
        assert service.call("GET", "projects/p/nodes").status == 503
        wait_for(lambda: waiting() == {f"the work_dir {mount.path} does not answer"})
        assert service.call("GET", "/healthz").status == 200
    assert service.ended(far)["status"] == "passed"
    assert {job["metrics"]["steps"] for job in by_name(project.json("show", far)).values()} == {2}


def test_a_cancel_reaches_slurm_and_the_command_ends(mount, project):
    with running_lab(project) as lab:
        lab.configure(work_dir=str(mount.path))
        project.recipe("a", GATED)
        run = lab.start("run")
        project.await_marks(2)
        with mount.hung(project, run):
            run.send_signal(signal.SIGINT)
            assert "Pipeline 1 cancelled" in project.finish(run).stdout
            assert causes(lab.jobs()["a"]) == [("cancelled", None)]
            assert lab.states() in (["COMPLETING"], ["CANCELLED"])
            assert list(mount.files.glob("*/variables.json")) != []
        wait_for(lambda: lab.states() == ["CANCELLED"])
    assert project.call("prune").returncode == 0
    assert [*mount.files.glob("*/variables.json"), *mount.files.glob("*/attempts")] == []
