"""In CI a test may not skip itself."""

import os
import subprocess
import sys

from harness import PATIENCE_S, ROOT

SKIPPING = """import pytest

@pytest.fixture
def absent():
    pytest.skip("no such thing")

def test_by_fixture(absent): ...

@pytest.mark.skipif(True, reason="by mark")
def test_by_mark(): ...

@pytest.mark.needs_gpu
def test_of_a_gpu(absent): ...
"""


def test_only_a_test_that_needs_a_gpu_may(tmp_path):
    (tmp_path / "test_skipping.py").write_text(SKIPPING)

    def outcome(setting):
        words = ["-m", "pytest", "-q", "-p", "conftest", "-c", ROOT / "pyproject.toml", tmp_path / "test_skipping.py"]
        variables = {**os.environ, "MESHCI_NO_SKIPS": setting, "PYTHONPATH": ROOT / "tests"}
        done = subprocess.run(
            [sys.executable, *words], env=variables, capture_output=True, text=True, timeout=PATIENCE_S, check=False
        )
        return done.returncode, done.stdout.splitlines()[-1].partition(" in ")[0]

    assert outcome("") == (0, "3 skipped")
    assert outcome("1") == (1, "1 skipped, 2 errors")
