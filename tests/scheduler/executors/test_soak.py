import subprocess
import sys

import pytest
from harness import ROOT


@pytest.mark.release_only
@pytest.mark.usefixtures("lab", "small_disk")  # They skip it where it could not make its own.
def test_a_short_bad_week_loses_nothing(tmp_path):
    command = [sys.executable, "-B", ROOT / "bench/soak.py", "--short", "--keep", tmp_path / "kept"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
