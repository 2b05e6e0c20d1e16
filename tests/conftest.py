import os
import shutil
import subprocess

import pytest
from harness import BIN, ROOT, Project
from lab import Lab, running_cluster, running_lab
from server.served import Peer, Service

# Each takes minutes. Begun last, they would leave the other workers idle.
SLOW_FILES = (
    "probes/test_cuda.py",
    "executors/test_faults.py",
    "executors/test_executor.py",
    "operations/test_bisect.py",
)


def pytest_collection_modifyitems(config, items):
    items.sort(key=lambda item: not str(item.path).endswith(SLOW_FILES))
    if (ROOT / "build/bin").resolve() != BIN:
        left_out = [item for item in items if item.get_closest_marker("release_only")]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]


def forbid_skip(report):
    if report.skipped and os.environ.get("MESHCI_NO_SKIPS") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"{report.longrepr[2]}\nWith MESHCI_NO_SKIPS set, only a test that needs a GPU may skip."


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if not item.get_closest_marker("needs_gpu"):
        forbid_skip(report)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    forbid_skip((yield).get_result())


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path)
    yield made
    made.close()


@pytest.fixture(scope="module")
def module_slurm():
    with running_cluster() as folder:
        yield folder


@pytest.fixture
def lab(request, project):
    if request.node.get_closest_marker("own_slurm"):
        with running_lab(project) as own:
            yield own
    else:
        shared = Lab(request.getfixturevalue("module_slurm"), project)
        yield shared
        shared.clear()


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    # A work_dir gets copies of these, which the sanitizers make ten times as large.
    size = (64 << 20) + sum((BIN / name).stat().st_size for name in ("ci-agent", "meshci-probe"))
    if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", disk], check=False).returncode:
        pytest.skip("needs to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.fixture(scope="session")
def torch_path():
    """A PATH on which torchrun is found."""
    path = os.pathsep.join(filter(None, [os.environ.get("MESHCI_TORCH_BIN"), os.environ["PATH"]]))
    if not shutil.which("torchrun", path=path):
        pytest.skip("needs PyTorch: put torchrun on PATH, or micromamba for scripts/test to install it with")
    return path


@pytest.fixture
def service(project):
    made = Service(project)
    yield made
    if made.process:
        made.stop()


@pytest.fixture
def peers():
    made = []
    yield lambda kind=Peer, *words: made.append(kind(*words)) or made[-1]
    for peer in made:
        peer.close()
