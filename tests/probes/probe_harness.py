"""Runs meshci-probe as a user does: real processes, joined over loopback."""

import json
import math
import os
import re
import signal
import socket
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("MESHCI_BIN", "build/bin")).resolve()
PROBE = str(BIN / "meshci-probe")
HOST = "127.0.0.1"
PATIENCE_S = 600
PEER_LOST = "Connection (closed|reset) by peer"
LAUNCH_VARIABLES = ("RANK", "LOCAL_RANK", "WORLD_SIZE", "MASTER_", "TORCHELASTIC_", "MESHCI_PROBE_", "NCCL_HOSTID")
CODES = {"F32": "f", "F16": "e", "F64": "d", "I32": "i", "I64": "q"}


class Result(NamedTuple):
    status: int
    out: str
    err: str


def finish(process):
    out, err = process.communicate(timeout=PATIENCE_S)
    return Result(process.returncode, out, err)


def rank_variables(rank, world, port):
    return {"RANK": str(rank), "WORLD_SIZE": str(world), "MASTER_ADDR": HOST, "MASTER_PORT": str(port)}


def empty_root(*paths):
    """A command that runs another in a root that has only these."""
    return ["bwrap", *(word for path in paths for word in ("--ro-bind", path, path))]


class Launcher:
    """Starts processes, and holds their ports, until the test ends."""

    def __init__(self, cleanup):
        self.cleanup = cleanup
        self.program = PROBE
        self.prefix = []  # What each rank runs under.
        # So that a machine with a GPU tests the same.
        self.variables = {"MESHCI_PROBE_BACKEND": "cpu"}

    def hold(self, port):
        """Keeps the kernel from handing the port out. A probe can still listen on it."""
        holder = self.cleanup.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, port))
        return holder

    def port(self):
        return self.hold(0).getsockname()[1]

    def start(self, *command, **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(LAUNCH_VARIABLES)}
        process = subprocess.Popen(
            list(map(str, command)),
            env=inherited | self.variables | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.cleanup.callback(self.stop, self.cleanup.enter_context(process))
        return process

    @staticmethod
    def stop(process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)

    def rank(self, rank, world, port, *arguments, **variables):
        return self.start(*self.prefix, self.program, *arguments, **rank_variables(rank, world, port), **variables)

    def job(self, world, *arguments, **variables):
        port = self.port()
        return [self.rank(rank, world, port, *arguments, **variables) for rank in range(world)]

    def run(self, world, *arguments, **variables):
        return [finish(process) for process in self.job(world, *arguments, **variables)]

    def report(self, world, *arguments, **variables):
        """Rank 0's JSON, once every rank has exited as that says, and only rank 0 has spoken."""
        first, *others = self.run(world, *arguments, "--json", **variables)
        assert first.status in (0, 1), first
        doc = json.loads(first.out)
        assert first.status == (0 if doc["passed"] else 1)
        assert others == [Result(first.status, "", "")] * (world - 1)
        return doc

    def refusal(self, *arguments, **variables):
        result = finish(self.start(self.program, *arguments, **variables))
        assert (result.status, result.out) == (2, ""), result
        return result.err


def assert_could_not_run(result, why):
    assert result.status == 3, result
    assert re.search(rf"^meshci-probe \S+: could not run: .*({why}).*\n\Z", result.err, re.MULTILINE), result


def packed(dtype, values):
    if dtype == "BF16":
        return b"".join(struct.pack("<f", value)[2:] for value in values)
    return struct.pack(f"<{len(values)}{CODES[dtype]}", *values)


def write_safetensors(path, **tensors):
    """Each tensor is (dtype, shape, flat values)."""
    header, data = {}, b""
    for name, (dtype, shape, values) in tensors.items():
        raw = packed(dtype, values)
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [len(data), len(data) + len(raw)]}
        data += raw
    path.write_bytes(framed(header) + data)
    return path


def framed(header):
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text


def read_safetensors(path):
    """In the form that write_safetensors takes."""
    raw = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", raw)[0]
    tensors = {}
    for name, entry in json.loads(raw[8:start]).items():
        dtype, count, offset = entry["dtype"], math.prod(entry["shape"]), start + entry["data_offsets"][0]
        if dtype == "BF16":
            halves = struct.unpack_from(f"<{count}H", raw, offset)
            values = struct.unpack(f"<{count}f", struct.pack(f"<{count}I", *(half << 16 for half in halves)))
        else:
            values = struct.unpack_from(f"<{count}{CODES[dtype]}", raw, offset)
        tensors[name] = dtype, entry["shape"], list(values)
    return tensors


def nested(tensor):
    _, shape, values = tensor
    for size in reversed(shape[1:]):
        values = [values[first : first + size] for first in range(0, len(values), size)]
    return values
