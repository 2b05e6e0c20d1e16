"""The probes on a real framework, through agent/python/meshci_probes.py."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from probe_harness import PROBE, ROOT


@pytest.fixture(scope="module")
def computed(torch_path, tmp_path_factory):
    python = shutil.which("python3", path=torch_path)
    if subprocess.run([python, "-c", "import transformers"], capture_output=True).returncode != 0:
        pytest.skip("needs transformers")
    folder = tmp_path_factory.mktemp("transformers")
    subprocess.run([PROBE, "ep-parity", "--write-inputs", folder / "inputs"], check=True)
    variables = {"PYTHONPATH": str(ROOT / "agent/python"), "HF_HUB_OFFLINE": "1"}
    subprocess.run(
        [python, Path(__file__).with_name("with_transformers.py"), folder], env=os.environ | variables, check=True
    )
    return folder


@pytest.mark.parametrize(("dtype", "name"), [("float32", "fp32"), ("bfloat16", "bf16")])
def test_gpt_oss_experts_pass_until_the_bias_is_unweighted(launcher, computed, dtype, name):
    sound, unweighted = (
        launcher.report(1, "ep-parity", "--inputs", computed / "inputs", "--candidate", computed / f"{layer}-{dtype}")
        for layer in ("sound", "unweighted")
    )
    assert (sound["passed"], sound["dtype"]) == (True, name), sound
    assert 0 < sound["grad_err"] <= sound["grad_tolerance"]
    assert not unweighted["passed"]
    assert unweighted["max_err"] == pytest.approx(sound["guard_err"], abs=sound["tolerance"])


def test_llama_passes_kl_until_inv_freq_is_rounded(launcher, computed):
    reloaded, rounded = (
        launcher.report(
            1, "kl", "--reference", computed / "reference", "--candidate", computed / name, "--min-prefix", 5
        )
        for name in ("reloaded", "rounded")
    )
    assert (reloaded["passed"], reloaded["tokens"]) == (True, 2048)
    assert reloaded["max_kl"] < 1e-5
    assert not rounded["passed"]
    assert rounded["max_kl"] > 2 * rounded["threshold"]
