import subprocess
import sys

import pytest
from harness import ROOT


@pytest.mark.parametrize(
    ("name", "line", "allowed"),
    [
        ("store/a.cpp", '#include "platform/files.h"', True),
        ("store/a.cpp", "#include <fmt/core.h>", True),
        ("scheduler/a.h", '#include "platform/files.h"', False),
        ("scheduler/a.h", "#include <platform/files.h>", False),
        ("scheduler/a.h", '#include "../store/store.h"', False),
        ("probes/a.cpp", '#include "core/time.h"', False),
        ("probes/model/a.cpp", "#include <fmt/core.h>", False),
        ("probes/program/a.cpp", "#include <fmt/core.h>", True),
        ("util/a.cpp", "", False),
    ],
)
def test_a_folder_includes_only_what_its_row_names(tmp_path, name, line, allowed):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_text(line)
    command = [sys.executable, ROOT / "scripts/lib/check_includes.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode == 0) == allowed
    assert (name in done.stderr) != allowed
