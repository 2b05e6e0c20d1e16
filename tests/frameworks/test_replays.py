"""The whole nightly, and the stories of docs/tutorial.md, whose output these tests print."""

import subprocess
import sys

import pytest
from harness import blame, by_name

pytestmark = pytest.mark.replay

REPLAY = ("--scope", "replays", "--job")


def shown(example, *words):
    done = example.call(*words)
    print("\n$ meshci", *words, f"\n{done.stdout}")
    return done


def plant(example, fault):
    subprocess.run([sys.executable, "replays/plant.py", fault], cwd=example.tree, check=True)
    example.commit(fault)


def assert_all_trained(jobs, count):
    assert len(jobs) == count
    for name, job in jobs.items():
        assert (job["status"], job["metrics"]["steps"] >= 3) == ("passed", True), (name, job["diagnosis"])


def test_the_nightly(example):
    assert shown(example, "run").returncode == 0
    jobs = by_name(example.json("show", "last"))
    assert jobs.pop("titan_no_recompute")["status"] == "skipped"
    assert_all_trained(jobs, 8)


def test_the_nightly_on_slurm(example, lab):
    assert_all_trained(lab.run("--cluster", "slurm", "--with-quarantined"), 9)


def test_the_first_transformers_that_breaks_loading_is_found(example):
    shown(
        example, "bisect", *REPLAY, "tied_weights", "--variable", "TRANSFORMERS", "--values", "5.0.0,5.1.0,5.2.0,5.3.0"
    )
    found = example.json("bisections", 1)
    assert found["culprit"] == "5.3.0"
    assert "_patched_get_init_context" in found["tested"][-1]["note"]


def test_a_rank_whose_experts_get_no_tokens_is_named_with_the_function(example):
    assert example.run(*REPLAY, "starved_experts")["starved_experts"]["status"] == "passed"
    plant(example, "skip-idle-rank")
    shown(example, "run", *REPLAY, "starved_experts")
    (job,) = example.json("show", "last")["jobs"]
    assert blame(job) == ("watchdog_timeout", 0)
    assert "called from compute_lm_head_logits" in job["diagnosis"]["summary"]
    assert any(
        "called from forward (nemo_automodel/components/moe/experts.py" in one["text"]
        for one in job["diagnosis"]["evidence"]
    )


def test_a_bias_without_the_routers_weight_fails_ep_parity(example):
    assert shown(example, "run", *REPLAY, "experts_parity").returncode == 0
    plant(example, "unweighted-bias")
    shown(example, "run", *REPLAY, "experts_parity")
    assert blame(example.json("show", "last")["jobs"][0])[0] == "parity"


def test_a_disabled_test_that_passes_again_is_reported(example):
    words = ("run", "--with-quarantined", "--job", "titan_no_recompute")
    example.call(*words)
    assert "enable it again" not in example.call("report").stdout
    example.call(*words)
    assert "enable it again" in shown(example, "report").stdout
