import shutil

import pytest
from harness import ROOT

EXAMPLE = ROOT / "examples/frameworks"


@pytest.fixture
def example(request, project, monkeypatch):
    """A project that is a committed copy of examples/frameworks."""
    if "lab" in request.fixturenames:
        request.getfixturevalue("lab")  # It writes a project file of its own.
    if not (EXAMPLE / "envs/torchtitan-0.3").exists():
        pytest.skip("needs the frameworks: scripts/test-frameworks installs them")
    shutil.rmtree(project.tree)
    shutil.copytree(EXAMPLE, project.tree, ignore=shutil.ignore_patterns("__pycache__", "envs"))
    (project.tree / "envs").symlink_to((EXAMPLE / "envs").resolve())
    project.commit("Begin")
    project.patience_s = 1800
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return project
