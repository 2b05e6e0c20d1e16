import re
import signal

import pytest
from probe_harness import PEER_LOST, assert_could_not_run, finish

STEP = r"step (\d+) \| epoch 0 \| loss (\S+) \| grad_norm \S+ \| lr \S+ \| mem \S+ GiB \| tps [\d.]+\([\d.]+/gpu\)"
SHORT = ("train", "--steps", 3)


def test_learns_and_prints_automodels_step_lines(launcher):
    (result,) = launcher.run(1, "train", "--steps", 20)
    *lines, verdict = result.out.splitlines()
    steps = [re.fullmatch(STEP, line).groups() for line in lines]
    assert [int(number) for number, _ in steps] == list(range(20))
    assert float(steps[-1][1]) < 0.3 * float(steps[0][1])
    assert verdict.startswith("meshci-probe train: passed: first_loss")


@pytest.mark.parametrize(
    ("world", "flags"),
    [
        (3, ""),
        (2, "--strategy ddp --global-batch 64 --local-batch 2"),
        (4, "--dp-replicate 2 --ep 2"),
        (3, "--tp 3"),
        (3, "--cp 3 --ep 3"),
        (3, "--pp 3 --local-batch 16 --microbatch 2"),
        (8, "--tp 2 --cp 2 --pp 2 --ep 4 --recompute"),
        (4, "--tp 2 --ep 4 --dtype bf16"),
    ],
)
def test_every_mesh_matches_one_rank(launcher, world, flags):
    doc = launcher.report(world, *SHORT, *flags.split())
    assert doc["passed"], doc
    assert 0 < doc["max_loss_err"] < doc["tolerance"] / 3
    assert doc["grad_err"] < doc["grad_tolerance"] / 3
    assert doc["guard_err"] > 1


def test_ranks_that_the_mesh_leaves_out_are_reported(launcher):
    doc = launcher.report(5, *SHORT, "--dp", 2, "--tp", 2)
    assert (doc["passed"], doc["warnings"]) == (True, ["the mesh leaves 1 of the job's ranks unused"])


@pytest.mark.parametrize(
    "text",
    [
        "distributed: {tp_size: 2, dp_size: none, cp_size: null, pp_size: 0}\n",
        '\ufeffdistributed:\r\n  tp_size: "2"  # two\r\n',
        "base: &base {tp_size: 2, cp_size: 7}\ndistributed:\n  <<: *base\n  cp_size: 1\n",
        "distributed: {tp_size: 5}\ndistributed: {tp_size: 2}\n",
    ],
    ids=["unset", "windows", "merged", "repeated"],
)
def test_takes_its_mesh_from_a_recipe(launcher, tmp_path, text):
    (tmp_path / "recipe.yaml").write_text(text, encoding="utf-8")
    doc = launcher.report(2, "train", "--steps", 1, "--config", tmp_path / "recipe.yaml", "--ep", 2)
    assert [doc[axis] for axis in ("dp", "tp", "cp", "pp", "ep")] == [1, 2, 1, 1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("distributed:\n  tp_size: two\n", ":2: distributed.tp_size is 'two'; it must be a whole number"),
        ("distributed: [1]\n", ":1: distributed is a list; it must be a map"),
        ('name: "open\ndistributed: {tp_size: 2}\n', "not valid YAML"),
        ("distributed:\n\ttp_size: 2\n\tcp_size: [\n", ":2: not valid YAML: a tab indents"),
        ("distributed: &loop {<<: *loop}\n", "refers to a value that contains it"),
        ("- a list\n", "must hold a map"),
        ("distributed: {ep_size: 2}\n", ": ep 2 does not divide dp*cp*tp = 1"),
        (None, "No such file"),
    ],
)
def test_a_bad_recipe_is_named_with_its_fault(launcher, tmp_path, text, message):
    recipe = tmp_path / "recipe.yaml"
    if text is not None:
        recipe.write_text(text)
    error = launcher.refusal("train", "--config", recipe)
    assert error.startswith(f"meshci-probe: {recipe}")
    assert message in error


def test_an_unweighted_bias_on_one_rank_fails_from_its_step(launcher):
    doc = launcher.report(2, *SHORT, "--ep", 2, "--inject", "unweighted-down-bias", "--inject-step", 2)
    assert doc["failure"] == "the loss differs from one rank's from step 2"


def test_an_unweighted_bias_is_past_the_tolerance_of_bf16_too(launcher):
    doc = launcher.report(1, "train", "--steps", 6, "--dtype", "bf16", "--inject", "unweighted-down-bias")
    assert not doc["passed"]
    assert doc["max_loss_err"] > 2 * doc["tolerance"]


def test_nan_on_any_stage_reaches_the_step_lines(launcher):
    first, *others = launcher.run(4, *SHORT, "--pp", 2, "--inject", "nan", "--inject-rank", 1)
    assert [loss == "nan" for _, loss in re.findall(STEP, first.out)] == [False, True, True]
    assert "FAILED: the loss is not finite from step 1" in first.err
    assert {result.status for result in [first, *others]} == {1}


def test_a_crash_ends_every_other_rank(launcher):
    results = launcher.run(4, *SHORT, "--tp", 2, "--pp", 2, "--inject", "crash", "--inject-rank", 2)
    assert results.pop(2).status == -signal.SIGSEGV
    for result in results:
        assert_could_not_run(result, PEER_LOST)


def test_an_oom_names_the_request(launcher):
    first, second = launcher.run(2, *SHORT, "--inject", "oom")
    assert_could_not_run(second, r"Cannot allocate memory\. Tried to allocate [\d.]+ GiB")
    assert first.status == 3


def test_a_stall_times_its_peers_out_and_says_nothing(launcher):
    first, stalled = launcher.job(
        2, *SHORT, "--inject", "stall", "--inject-step", 0, "--timeout", 1, "--start-timeout", 600
    )
    assert_could_not_run(finish(first), "Timed out waiting 1000ms")
    stalled.kill()
    assert finish(stalled) == (-signal.SIGKILL, "", "")
