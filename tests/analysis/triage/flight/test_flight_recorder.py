"""`meshci triage --flight-recorder` on the dumps of real PyTorch jobs."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BIN, PATIENCE_S


@pytest.fixture(scope="module")
def dumps(torch_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dumps")
    python = Path(shutil.which("torchrun", path=torch_path)).with_name("python3")
    variables = {**os.environ, "TORCH_FR_BUFFER_SIZE": "16", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    command = [python, Path(__file__).with_name("hang_on_gloo.py"), folder]
    subprocess.run(command, env=variables, check=True, timeout=PATIENCE_S)
    return folder


def triage(folder):
    command = [BIN / "meshci", "triage", "--flight-recorder", folder, "--json"]
    [result] = json.loads(subprocess.check_output(command, timeout=PATIENCE_S))["results"]
    return result


@pytest.mark.parametrize("form", ["pickle", "json", "protocol5"])
@pytest.mark.parametrize(
    ("job", "category", "rank", "says"),
    [
        ("healthy", "none", None, "No operation is pending"),
        ("absent", "watchdog_timeout", 2, "ranks 0-1, 3 wait in all_reduce of Float[8], #21 in group 0 (default_pg)"),
        ("mismatch", "code_error", 1, "rank 1 issued broadcast of Float[3]"),
        ("chain", "watchdog_timeout", 3, "rank 3 never arrived"),
    ],
)
def test_the_rank_at_fault_is_named(dumps, form, job, category, rank, says):
    result = triage(dumps / job / form)
    assert (result["category"], result["rank"]) == (category, rank)
    assert result["ranks"] == ([] if rank is None else [rank])
    assert says in result["summary"]


def test_a_pickle_gives_the_line_that_waits(dumps):
    lines = Path(__file__).with_name("hang_on_gloo.py").read_text().splitlines()
    line = lines.index("    if rank != 2:") + 2
    assert triage(dumps / "absent/pickle")["summary"].endswith(f"hang_on_gloo.py:{line} in absent")


def test_a_rank_that_left_no_dump_is_named(dumps, tmp_path):
    folder = shutil.copytree(dumps / "absent/pickle", tmp_path / "some", ignore=shutil.ignore_patterns("trace_2"))
    result = triage(folder)
    assert (result["category"], result["ranks"]) == ("watchdog_timeout", [2])
    assert "left no dump" in result["summary"]
