"""What all probes share: how ranks meet, how they give up, and bad usage."""

import contextlib
import os
import re
import select
import shlex
import socket

import pytest
from probe_harness import HOST, PATIENCE_S, PEER_LOST, PROBE, assert_could_not_run, empty_root, finish, rank_variables


def test_runs_as_one_rank_without_variables(launcher):
    result = finish(launcher.start(PROBE, "ep-parity"))
    assert (result.status, result.err) == (0, "")
    assert re.fullmatch(r"meshci-probe ep-parity: passed: max_err .*\(1 rank, cpu\)\n", result.out)


@pytest.mark.release_only
def test_runs_in_an_empty_root_on_a_recipe_in_utf16(launcher, tmp_path):
    recipe = tmp_path / "recipe.yaml"
    recipe.write_text("# Größe\ndistributed: {tp_size: 2}\n", encoding="utf-16")
    launcher.prefix = empty_root(PROBE, recipe)
    doc = launcher.report(2, "train", "--steps", 1, "--config", recipe)
    assert (doc["passed"], doc["tp"]) == (True, 2)


@pytest.mark.release_only
def test_a_name_that_only_the_systems_modules_know_is_resolved_without_loading_them(launcher, tmp_path):
    (tmp_path / "nsswitch.conf").write_text("hosts: other\n")
    (tmp_path / "getent").write_text(f'#!/bin/sh\ntest "$3" = first.invalid && echo "{HOST} STREAM first"\n')
    (tmp_path / "getent").chmod(0o755)
    # Its own network has only loopback, so no name server is asked.
    isolated = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--tmpfs", "/etc"]
    isolated += ["--ro-bind", tmp_path / "nsswitch.conf", "/etc/nsswitch.conf"]
    both = f"RANK=1 {PROBE} ep-parity & strace -e openat {PROBE} ep-parity; wait $!"
    variables = rank_variables(0, 2, 29500) | {
        "MASTER_ADDR": "first.invalid",
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
    }
    result = finish(launcher.start(*isolated, "sh", "-c", both, **variables))
    assert (result.status, "(2 ranks, cpu)" in result.out) == (0, True), result
    assert "/etc/hosts" in result.err
    assert "libnss" not in result.err


def test_failure_is_printed_before_any_rank_exits(launcher):
    first, second = launcher.job(2, "ep-parity", "--inject", "unweighted-down-bias")
    assert finish(second).status == 1
    first.kill()
    assert finish(first).err.startswith("meshci-probe ep-parity: FAILED: ")


def test_jobs_run_side_by_side_and_twice_in_a_row(launcher):
    twice = " && ".join([shlex.join([PROBE, "ep-parity"])] * 2)
    jobs = [
        [launcher.start("sh", "-c", twice, **rank_variables(rank, world, port)) for rank in range(world)]
        for world, port in ((2, launcher.port()), (3, launcher.port()))
    ]
    for job in jobs:
        results = [finish(process) for process in job]
        assert {result.status for result in results} == {0}, results
        assert results[0].out.count(f"({len(job)} ranks, cpu)") == 2


def test_runs_twice_under_torchrun(launcher, torch_path):
    # The probe takes the port after torchrun's.
    port = None
    while port is None:
        with contextlib.suppress(OSError, OverflowError):
            port = launcher.hold(launcher.port() + 1).getsockname()[1] - 1
    torchrun = ["torchrun", "--nproc-per-node=2", f"--master-addr={HOST}", f"--master-port={port}", "--no-python"]
    twice = " && ".join([shlex.join([PROBE, "ep-parity"])] * 2)
    result = finish(launcher.start(*torchrun, "sh", "-c", twice, PATH=torch_path))
    assert result.status == 0, result
    assert result.out.count("(2 ranks, cpu)") == 2


def test_killed_peer_ends_the_others_with_status_3(launcher, tmp_path):
    # The dump is larger than a pipe holds, so rank 0 stays in it while the others wait for the verdict.
    pipe = tmp_path / "dump"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDWR), "rb") as reader:
        first, *others = launcher.job(3, "ep-parity", "--dump", pipe)
        assert select.select([reader], [], [], PATIENCE_S)[0]
        first.kill()
    for process in others:
        assert_could_not_run(finish(process), PEER_LOST)


def test_absent_peers_are_named(launcher):
    port = launcher.port()
    result = finish(launcher.rank(0, 3, port, "kl", "--timeout", "0.2"))
    assert (
        result.err
        == f"meshci-probe kl: could not run: Timed out waiting 200ms for ranks 1, 2 to join at {HOST}:{port}\n"
    )


def test_a_rank_that_starts_late_is_held_to_the_start_timeout(launcher):
    result = finish(launcher.rank(0, 2, launcher.port(), "kl", "--timeout", 600, "--start-timeout", "0.3"))
    assert_could_not_run(result, "Timed out waiting 300ms for rank 1 to join")


def test_absent_rank_zero_is_named(launcher):
    result = finish(launcher.rank(1, 2, launcher.port(), "ep-parity", "--timeout", "0.2"))
    assert_could_not_run(result, "Timed out waiting 200ms for rank 0")


def test_rank_that_gives_up_ends_the_wait_of_rank_zero(launcher):
    port = launcher.port()
    first = launcher.rank(0, 3, port, "ep-parity")
    # Rank 1 tries again if it gave up before rank 0 was even listening.
    attempts = (finish(launcher.rank(1, 3, port, "ep-parity", "--timeout", "0.2")) for _ in range(100))
    assert_could_not_run(next(a for a in attempts if "to listen" not in a.err), "Timed out waiting 200ms for every")
    assert_could_not_run(finish(first), r"Connection closed by peer \(rank 1\) while waiting for rank 2 to join")


def test_port_in_use_is_reported(launcher):
    holder = launcher.hold(0)
    holder.listen()
    assert_could_not_run(finish(launcher.rank(0, 2, holder.getsockname()[1], "ep-parity")), "Address already in use")


def test_listens_only_on_master_addr(launcher):
    # A probe that listened on every address would collide with this.
    port = launcher.port()
    with socket.create_server(("127.0.0.2", port)):
        ranks = [launcher.rank(rank, 2, port, "ep-parity") for rank in range(2)]
        assert [finish(process).status for process in ranks] == [0, 0]


def test_dump_that_cannot_be_written_fails_every_rank(launcher, tmp_path):
    first, second = launcher.run(2, "ep-parity", "--dump", tmp_path / "missing" / "dump")
    assert_could_not_run(first, "cannot write .*: No such file or directory")
    assert_could_not_run(second, PEER_LOST)


@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        ("", {}, "name a probe"),
        ("no-such-probe", {}, "no-such-probe"),
        ("ep-parity --inject typo", {}, "--inject is 'typo'"),
        ("ep-parity --inject bit-flip --inject-rank 1", {}, "--inject-rank is 1, but the last rank in use is 0"),
        ("ep-parity --inject-rank 0", {}, "--inject-rank requires --inject"),
        ("ep-parity --dtype fp8", {}, "--dtype is 'fp8'; it must be one of fp32|bf16"),
        ("ep-parity --candidate x", {}, "--candidate requires --inputs"),
        ("ep-parity --backend gpu", {}, "--backend is 'gpu'"),
        ("ep-parity --backend ''", {}, "--backend is ''"),
        ("ep-parity --timeout 0", {}, "--timeout"),
        ("ep-parity --start-timeout -1", {}, "--start-timeout is '-1'"),
        ("ep-parity --timeout nan", {}, "--timeout"),
        ("ep-parity", {"MESHCI_PROBE_BACKEND": "CUDA"}, "MESHCI_PROBE_BACKEND is 'CUDA'"),
        ("ep-parity", {"RANK": "0"}, "WORLD_SIZE is not set"),
        ("kl --reference x", {}, "--reference requires --candidate"),
        ("kl --threshold nan", {}, "--threshold is 'nan'"),
        ("kl --inject rope-bf16 --reference x --candidate x", {}, "excludes"),
        ("memory --budget-gib -1", {}, "--budget-gib is '-1'"),
        ("memory --heads 3 --head-size 16 --tp 2", {}, "tp 2 does not divide the model's 3 heads"),
        ("train --steps 0", {}, "--steps is '0'; it must be a whole number from 1 to"),
        ("train --steps 5 --inject nan --inject-step 5", {}, "--inject-step is 5, but the last step is 4"),
        ("train --tp 2", {}, "tp*cp*pp = 2 does not divide 1 rank"),
        ("memory --heads 128", {}, "a head has 0 columns"),
        ("collectives --inject slow-rank", {}, "needs a second rank"),
        ("collectives --min-busbw-gbps 1", {}, "needs a second rank"),
    ],
)
def test_bad_input_exits_2(launcher, arguments, variables, message):
    assert message in launcher.refusal(*shlex.split(arguments), **variables)


def test_version_and_help(launcher):
    version = finish(launcher.start(PROBE, "--version"))
    usage = finish(launcher.start(PROBE, "ep-parity", "--help"))
    assert (version.status, usage.status) == (0, 0)
    assert re.fullmatch(r"meshci-probe \d+\.\d+\.\d+\n", version.out)
    assert "--inject" in usage.out
