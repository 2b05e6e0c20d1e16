"""Runs inside each rank of frameworks.py's jobs, and writes down every loss, the last weights and what was compiled.

The jobs take their steps in turn, so that each meets the same load on the machine.
"""

import atexit
import functools
import hashlib
import json
import os
import sys
import time
import timeit
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any


def bits_of(tensor: Any) -> bytes:
    local = getattr(tensor, "_local_tensor", tensor).detach().contiguous().reshape(-1)
    return bytes(local.view(sys.modules["torch"].uint8).numpy())


class Probe:
    def __init__(self) -> None:
        self.folder, self.rank = Path(os.environ["PROBE_FOLDER"]), os.environ["RANK"]
        self.turn, self.turns = int(os.environ["PROBE_TURN"]), int(os.environ["PROBE_TURNS"])
        self.losses: list[str] = []
        self.cpu_s: list[float] = []
        self.events: Counter[str] = Counter()
        self.last_events: dict[str, int] = {}
        self.event_s = 0.0
        self.steps = int(os.environ["PROBE_STEPS"])
        self.optimizers: dict[int, Any] = {}
        self.began = time.process_time()
        self.mine, self.next = (
            os.open(self.folder / f"turn-{turn % self.turns}-{self.rank}", os.O_RDWR)
            for turn in (self.turn, self.turn + 1)
        )

    def noting_the_loss(self, backward: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(backward)
        def call(tensors: Any, *arguments: Any, **keywords: Any) -> None:
            if getattr(tensors, "ndim", None) == 0:
                self.losses.append(bits_of(tensors).hex())
            backward(tensors, *arguments, **keywords)

        return call

    def after_step(self, optimizer: Any, *_: Any) -> None:
        self.optimizers[id(optimizer)] = optimizer
        if id(optimizer) != next(iter(self.optimizers)):
            return
        self.cpu_s.append(time.process_time() - self.began)
        self.last_events = dict(self.events)
        if len(self.cpu_s) == self.steps - 1 and not os.environ["PROBE_BACKEND"]:
            self.count_events()
        if len(self.cpu_s) > 1 or self.turn == 0:
            os.write(self.next, b".")
        if len(self.cpu_s) < self.steps:
            os.read(self.mine, 1)
        self.began = time.process_time()

    def count_events(self) -> None:
        """The package's audit hook is called for each. Unlike a step's time, their count does not vary by chance."""
        self.event_s = min(timeit.repeat("id(0)", timer=time.process_time, number=10_000, repeat=20)) / 10_000
        sys.addaudithook(lambda event, _: self.events.update([event]))

    def write(self) -> None:
        groups = [group for optimizer in self.optimizers.values() for group in optimizer.param_groups]
        weights = hashlib.sha256(b"".join(bits_of(weight) for group in groups for weight in group["params"]))
        dynamo = sys.modules["torch._dynamo.utils"]
        compiled = {
            "graphs": dynamo.counters["stats"]["unique_graphs"],
            "frames": dynamo.counters["frames"]["total"],
            "graph breaks": sum(dynamo.counters["graph_break"].values()),
            "recompiles": sum(map(len, dynamo.guard_failures.values())),
        }
        result: dict[str, object] = {
            "losses": self.losses,
            "weights": weights.hexdigest(),
            "compiled": compiled,
            "cpu_s": self.cpu_s,
        }
        result |= {"events": self.last_events, "event_s": self.event_s}
        result["is_recorded"] = sys.monitoring.get_tool(4) is not None
        (self.folder / f"result-{self.turn}-{self.rank}").write_text(json.dumps(result))


def start(torch: Any) -> None:
    if "RANK" not in os.environ:  # It is the launcher.
        return
    if backend := os.environ.get("PROBE_BACKEND"):
        del os.environ["TORCHDYNAMO_DISABLE"]
        compile_ = torch.compile
        only_inductors = {} if backend == "inductor" else {"mode": None, "options": None}
        torch.compile = lambda *model, **options: compile_(*model, **options | only_inductors | {"backend": backend})
    probe = Probe()
    torch.autograd.backward = probe.noting_the_loss(torch.autograd.backward)
    sys.modules["torch.optim.optimizer"].register_optimizer_step_post_hook(probe.after_step)
    atexit.register(probe.write)
