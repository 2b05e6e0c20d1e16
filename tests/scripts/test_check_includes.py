import subprocess
import sys

import pytest
from harness import ROOT


@pytest.mark.parametrize(
    ("name", "line", "allowed"),
    [
        ("store/sql/a.cpp", '#include "common/platform/files.h"', True),
        ("store/sql/a.cpp", "#include <fmt/core.h>", True),
        ("store/sql/a.cpp", '#include "store/history/morning.h"', False),
        ("store/history/a.cpp", '#include "scheduler/policy/trials.h"', False),
        ("analysis/triage/scan/a.cpp", '#include "analysis/triage/rules/rules.h"', True),
        ("analysis/triage/a.cpp", '#include "recipes/project.h"', False),
        ("scheduler/policy/a.h", '#include "common/platform/files.h"', False),
        ("scheduler/policy/a.h", "#include <common/platform/files.h>", False),
        ("scheduler/policy/a.h", '#include "../../store/sql/store.h"', False),
        ("scheduler/a.h", "", False),
        ("probes/a.cpp", '#include "common/core/time.h"', False),
        ("probes/model/a.cpp", "#include <fmt/core.h>", False),
        ("probes/program/a.cpp", "#include <fmt/core.h>", True),
        ("probes/program/a.cpp", '#include "common/yaml/yaml.h"', True),
        ("probes/program/a.cpp", '#include "recipes/fields.h"', False),
        ("probes/cpu/a.cpp", '#include "common/yaml/yaml.h"', False),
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
