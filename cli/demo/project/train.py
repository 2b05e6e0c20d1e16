"""Trains a bigram language model on CPUs, and prints what a large one would on GPUs.

The loss is real. Memory and throughput come from the costs in model/, and the faults of GPUs are acted.
"""

import argparse
import importlib
import math
import os
import random
import resource
import sys
import time
from typing import NoReturn

from fit_line import RANK, WORLD_SIZE, average, connect

VOCABULARY, BATCH, STEPS, DEVICE_GIB = 16, 96, 40, 80


def say(colour: int, level: str, text: str) -> None:
    print(f"\033[{colour}m{level}\033[0m {text}", flush=True)


def loss_and_gradient(weights: list[float], data: random.Random) -> list[float]:
    sums = [0.0] * (1 + len(weights))
    for _ in range(BATCH):
        token = data.randrange(VOCABULARY)
        target = (5 * token + int(data.expovariate(0.7))) % VOCABULARY
        odds = [math.exp(weight) for weight in weights[token * VOCABULARY : (token + 1) * VOCABULARY]]
        total = sum(odds)
        sums[0] -= math.log(odds[target] / total)
        for index, odd in enumerate(odds):
            sums[1 + token * VOCABULARY + index] += odd / total - (index == target)
    return [value / BATCH for value in sums]


def act_hang(stuck_rank: int, step: int) -> NoReturn:
    time.sleep(600 if stuck_rank == RANK else 1)
    print(
        f"[rank{RANK}]:[E ProcessGroupNCCL.cpp:616] [Rank {RANK}] Watchdog caught collective operation timeout: "
        f"WorkNCCL(SeqNum={3 * step}, OpType=ALLREDUCE, Timeout(ms)=1000) ran for 1004 milliseconds before timing out.",
        flush=True,
    )
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.abort()


def act_failure(exception: str) -> NoReturn:
    print(f'Traceback (most recent call last):\n  File "train.py", line 80, in main\n{exception}', file=sys.stderr)
    sys.exit(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", help="modules of model/")
    parser.add_argument("--weights-gib", type=float, default=30)
    parser.add_argument("--lr", type=float, default=4)
    args = parser.parse_args()

    say(32, "INFO", f"rank {RANK} of {WORLD_SIZE} builds {', '.join(args.parts)}")
    parts = [importlib.import_module(f"model.{name}") for name in args.parts]
    gib = args.weights_gib + sum(part.ACTIVATIONS_GIB for part in parts)
    tokens_a_second = 4e6 * WORLD_SIZE / sum(part.MILLISECONDS for part in parts)
    has_outage = os.environ.get("DEMO_OUTAGE") == os.environ["MESHCI_JOB"] and os.environ["MESHCI_ATTEMPT"] == "1"
    peers, data, weights = connect(), random.Random(RANK), [0.0] * VOCABULARY**2
    if RANK == 0:
        say(33, "WARNING", "the tokenizer has no padding token, so the end-of-text token is used")

    for step in range(STEPS):
        for part in parts:
            if (stuck_rank := part.forward(step, RANK)) is not None:
                act_hang(stuck_rank, step)
        used = gib * min(1, 0.7 + step / 20)
        if used > DEVICE_GIB:
            act_failure(
                "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 4.00 GiB. "
                f"GPU {RANK % 2} has a total capacity of 79.11 GiB of which 1.21 GiB is free."
            )
        if has_outage and (RANK, step) == (WORLD_SIZE - 1, 17):
            act_failure("torch.distributed.DistBackendError: NCCL error: ncclSystemError: Network is unreachable")
        loss, *gradient = average(loss_and_gradient(weights, data), peers)
        weights = [weight - args.lr * slope for weight, slope in zip(weights, gradient, strict=True)]
        if RANK == 0:
            speed = tokens_a_second * min(1, 0.4 + step / 5) * random.gauss(1, 0.008)
            numbers = f"loss {loss:.4f} | grad_norm {math.hypot(*gradient):.4f} | mem {used:.2f} GiB | tps {speed:.0f}"
            say(32, "INFO", f"step {step} | epoch 0 | {numbers}")


if __name__ == "__main__":
    main()
