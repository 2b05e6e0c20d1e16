"""meshci-probe ep-parity as a user runs it: real processes, joined over loopback."""

import contextlib
import json
import math
import os
import re
import select
import shlex
import signal
import socket
import struct
import subprocess
from collections.abc import Iterator
from operator import mul
from pathlib import Path
from typing import Any, NamedTuple

import pytest

PROBE = str(Path(os.environ.get("MESHCI_BIN", "build/bin")).resolve() / "meshci-probe")
HOST = "127.0.0.1"
PATIENCE_S = 60
INJECT = ("--inject", "unweighted-down-bias")
PASSED = "meshci-probe ep-parity: passed: "
FAILED = "meshci-probe ep-parity: FAILED: "
COULD_NOT_RUN = "meshci-probe ep-parity: could not run: "
PEER_LOST = "Connection (closed|reset) by peer"
LAUNCH_VARIABLES = ("RANK", "WORLD_SIZE", "MASTER_", "TORCHELASTIC_", "MESHCI_PROBE_")

Process = subprocess.Popen[str]


class Result(NamedTuple):
    status: int
    out: str
    err: str


def finish(process: Process) -> Result:
    out, err = process.communicate(timeout=PATIENCE_S)
    return Result(process.returncode, out, err)


class Launcher:
    """Starts processes, and holds their ports, until the test ends."""

    def __init__(self, cleanup: contextlib.ExitStack) -> None:
        self.cleanup = cleanup

    def hold(self, port: int) -> socket.socket:
        """Keeps the kernel from handing the port out. A probe can still listen on it."""
        holder = self.cleanup.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, port))
        return holder

    def port(self) -> int:
        return int(self.hold(0).getsockname()[1])

    def start(self, *command: str, **variables: str) -> Process:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(LAUNCH_VARIABLES)}
        process = subprocess.Popen(
            command,
            env=inherited | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.cleanup.callback(self.stop, self.cleanup.enter_context(process))
        return process

    @staticmethod
    def stop(process: Process) -> None:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)

    def rank(self, rank: int, world: int, port: int, *flags: str) -> Process:
        return self.start(PROBE, "ep-parity", *flags, **rank_variables(rank, world, port))

    def job(self, world: int, *flags: str) -> list[Process]:
        port = self.port()
        return [self.rank(rank, world, port, *flags) for rank in range(world)]

    def run(self, world: int, *flags: str) -> list[Result]:
        return [finish(process) for process in self.job(world, *flags)]


def rank_variables(rank: int, world: int, port: int) -> dict[str, str]:
    return {"RANK": str(rank), "WORLD_SIZE": str(world), "MASTER_ADDR": HOST, "MASTER_PORT": str(port)}


@pytest.fixture
def launcher() -> Iterator[Launcher]:
    with contextlib.ExitStack() as cleanup:
        yield Launcher(cleanup)


def assert_could_not_run(result: Result, why: str) -> None:
    assert (result.status, result.out) == (3, ""), result
    assert re.fullmatch(f"{COULD_NOT_RUN}.*({why}).*\n", result.err), result


def read_safetensors(path: Path) -> dict[str, Any]:
    """Each tensor as nested lists."""
    raw = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", raw)[0]
    tensors = {}
    for name, entry in json.loads(raw[8:start]).items():
        begin, end = entry["data_offsets"]
        code = {"F32": "f", "I32": "i"}[entry["dtype"]]
        values: list[Any] = list(struct.unpack(f"<{math.prod(entry['shape'])}{code}", raw[start + begin : start + end]))
        for size in reversed(entry["shape"][1:]):
            values = [values[first : first + size] for first in range(0, len(values), size)]
        tensors[name] = values
    return tensors


def affine(x: list[float], weights: list[list[float]], bias: list[float]) -> list[float]:
    return [sum(map(mul, x, column), b) for column, b in zip(zip(*weights, strict=True), bias, strict=True)]


def recompute(tensors: dict[str, Any]) -> tuple[float, list[float]]:
    """The largest error of the dumped output against double precision, and every value before the clamps."""
    error, unclamped = 0.0, []
    columns = (tensors[name] for name in ("hidden", "router_indices", "router_probs", "output"))
    for x, experts, probs, got in zip(*columns, strict=True):
        want = [0.0] * len(x)
        for expert, p in zip(experts, probs, strict=True):
            h = affine(x, tensors["gate_up_proj"][expert], tensors["gate_up_proj_bias"][expert])
            unclamped += h
            pairs = [(min(gate, 7), max(-7, min(up, 7))) for gate, up in zip(h[0::2], h[1::2], strict=True)]
            inner = [gate / (1 + math.exp(-1.702 * gate)) * (up + 1) for gate, up in pairs]
            y = affine(inner, tensors["down_proj"][expert], tensors["down_proj_bias"][expert])
            want = [total + p * value for total, value in zip(want, y, strict=True)]
        assert all(map(math.isfinite, got))
        error = max(error, *(abs(a - b) for a, b in zip(got, want, strict=True)))
    return error, unclamped


@pytest.mark.parametrize("world", [1, 2, 3, 5, 8, 11])
def test_passes_on_any_world_and_only_rank_zero_speaks(launcher: Launcher, world: int) -> None:
    first, *others = launcher.run(world, "--json")
    assert first.status == 0, first
    assert others == [Result(0, "", "")] * (world - 1)
    doc = json.loads(first.out)
    max_err, tolerance, guard_err = (doc.pop(key) for key in ("max_err", "tolerance", "guard_err"))
    assert doc == {"probe": "ep-parity", "backend": "cpu", "world_size": world, "passed": True}
    assert 0 < max_err <= tolerance < 1e-5
    assert guard_err > 0.5


def test_runs_as_one_rank_without_variables(launcher: Launcher) -> None:
    result = finish(launcher.start(PROBE, "ep-parity"))
    assert (result.status, result.err) == (0, "")
    assert re.fullmatch(rf"{PASSED}max_err .*\(1 rank, cpu\)\n", result.out)


@pytest.mark.parametrize("fault", [(), INJECT], ids=["sound", "injected"])
def test_double_precision_bears_out_the_dump(launcher: Launcher, tmp_path: Path, fault: tuple[str, ...]) -> None:
    dump = tmp_path / "moe.safetensors"
    doc = json.loads(launcher.run(3, "--json", "--dump", str(dump), *fault)[0].out)
    error, unclamped = recompute(read_safetensors(dump))
    assert error == pytest.approx(doc["max_err"], abs=1e-7)
    assert (error <= doc["tolerance"]) == doc["passed"] == (not fault)
    assert min(max(unclamped[0::2]), max(unclamped[1::2]), -min(unclamped[1::2])) > 7, "a clamp is never reached"


@pytest.mark.parametrize("flags", [(), ("--json",)], ids=["text", "json"])
def test_injected_fault_fails_every_rank_with_one_line(launcher: Launcher, flags: tuple[str, ...]) -> None:
    first, *others = launcher.run(3, *INJECT, *flags)
    assert first.status == 1
    assert re.fullmatch(rf"{FAILED}.*max_err \S+, tolerance \S+.*\n", first.err)
    assert bool(first.out) == bool(flags)
    assert others == [Result(1, "", "")] * 2


def test_failure_is_printed_before_any_rank_exits(launcher: Launcher) -> None:
    first, second = launcher.job(2, *INJECT)
    assert finish(second).status == 1
    first.kill()
    assert finish(first).err.startswith(FAILED)


def test_jobs_run_side_by_side_and_twice_in_a_row(launcher: Launcher) -> None:
    twice = " && ".join([shlex.join([PROBE, "ep-parity"])] * 2)
    jobs = [
        [launcher.start("sh", "-c", twice, **rank_variables(rank, world, port)) for rank in range(world)]
        for world, port in ((2, launcher.port()), (3, launcher.port()))
    ]
    for job in jobs:
        results = [finish(process) for process in job]
        assert {result.status for result in results} == {0}, results
        assert results[0].out.count(f"({len(job)} ranks, cpu)") == 2


def test_runs_twice_under_torchrun(launcher: Launcher, torch_path: str) -> None:
    # The probe takes the port after torchrun's.
    port = None
    while port is None:
        with contextlib.suppress(OSError, OverflowError):
            port = launcher.hold(launcher.port() + 1).getsockname()[1] - 1
    torchrun = ["torchrun", "--nproc-per-node=2", f"--master-addr={HOST}", f"--master-port={port}", "--no-python"]
    twice = " && ".join([shlex.join([PROBE, "ep-parity", "--timeout", "30"])] * 2)
    result = finish(launcher.start(*torchrun, "sh", "-c", twice, PATH=torch_path))
    assert result.status == 0, result
    assert result.out.count("(2 ranks, cpu)") == 2


def test_killed_peer_ends_the_others_with_status_3(launcher: Launcher, tmp_path: Path) -> None:
    # The dump is larger than a pipe holds, so rank 0 stays in it while the others wait in Gloo for the verdict.
    pipe = tmp_path / "dump"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDWR), "rb") as reader:
        first, *others = launcher.job(3, "--dump", str(pipe))
        assert select.select([reader], [], [], PATIENCE_S)[0]
        first.kill()
    for process in others:
        assert_could_not_run(finish(process), PEER_LOST)


def test_absent_peers_are_named(launcher: Launcher) -> None:
    port = launcher.port()
    result = finish(launcher.rank(0, 3, port, "--timeout", "0.2"))
    assert_could_not_run(result, f"Timed out waiting 200ms for ranks 1, 2 to join at {HOST}:{port}")


def test_absent_rank_zero_is_named(launcher: Launcher) -> None:
    result = finish(launcher.rank(1, 2, launcher.port(), "--timeout", "0.2"))
    assert_could_not_run(result, "Timed out waiting 200ms for rank 0")


def test_rank_that_gives_up_ends_the_wait_of_rank_zero(launcher: Launcher) -> None:
    port = launcher.port()
    first = launcher.rank(0, 3, port)
    # Rank 1 tries again if it gave up before rank 0 was even listening.
    attempts = (finish(launcher.rank(1, 3, port, "--timeout", "0.2")) for _ in range(100))
    assert_could_not_run(next(a for a in attempts if "to listen" not in a.err), "Timed out waiting 200ms for every")
    assert_could_not_run(finish(first), r"Connection closed by peer \(rank 1\) while waiting for rank 2 to join")


def test_port_in_use_is_reported(launcher: Launcher) -> None:
    holder = launcher.hold(0)
    holder.listen()
    assert_could_not_run(finish(launcher.rank(0, 2, holder.getsockname()[1])), "Address already in use")


def test_listens_only_on_master_addr(launcher: Launcher) -> None:
    # A probe that listened on every address would collide with this.
    port = launcher.port()
    with socket.create_server(("127.0.0.2", port)):
        ranks = [launcher.rank(rank, 2, port) for rank in range(2)]
        assert [finish(process).status for process in ranks] == [0, 0]


def test_dump_that_cannot_be_written_fails_every_rank(launcher: Launcher, tmp_path: Path) -> None:
    first, second = launcher.run(2, "--dump", str(tmp_path / "missing" / "dump"))
    assert_could_not_run(first, "cannot write .*: No such file or directory")
    assert_could_not_run(second, PEER_LOST)


def test_cuda_never_falls_back_to_the_cpu(launcher: Launcher) -> None:
    by_flag = launcher.start(PROBE, "ep-parity", "--backend", "cuda")
    by_variable = launcher.start(PROBE, "ep-parity", MESHCI_PROBE_BACKEND="cuda")
    overridden = launcher.start(PROBE, "ep-parity", "--backend", "cpu", MESHCI_PROBE_BACKEND="cuda")
    assert_could_not_run(finish(by_flag), "this build has no CUDA back end")
    assert_could_not_run(finish(by_variable), "this build has no CUDA back end")
    assert finish(overridden).status == 0


@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        ("", {}, "name a probe"),
        ("no-such-probe", {}, "no-such-probe"),
        ("ep-parity --inject typo", {}, "--inject is 'typo'"),
        ("ep-parity --backend gpu", {}, "--backend is 'gpu'"),
        ("ep-parity --backend ''", {}, "--backend is ''"),
        ("ep-parity --timeout 0", {}, "--timeout"),
        ("ep-parity --timeout nan", {}, "--timeout"),
        ("ep-parity", {"MESHCI_PROBE_BACKEND": "CUDA"}, "MESHCI_PROBE_BACKEND is 'CUDA'"),
        ("ep-parity", {"RANK": "0"}, "WORLD_SIZE is not set"),
    ],
)
def test_bad_input_exits_2(launcher: Launcher, arguments: str, variables: dict[str, str], message: str) -> None:
    result = finish(launcher.start(PROBE, *shlex.split(arguments), **variables))
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_version_and_help(launcher: Launcher) -> None:
    version = finish(launcher.start(PROBE, "--version"))
    usage = finish(launcher.start(PROBE, "ep-parity", "--help"))
    assert (version.status, usage.status) == (0, 0)
    assert re.fullmatch(r"meshci-probe \d+\.\d+\.\d+\n", version.out)
    assert "--inject" in usage.out
