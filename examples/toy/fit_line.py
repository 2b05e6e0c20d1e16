"""Data-parallel training with nothing but the standard library: the ranks fit y = 3x + 1 together.

It shows all that meshci asks of a job: meet through torchrun's variables, and print a line for each step.
"""

import argparse
import math
import os
import random
import resource
import socket
import struct
import time

RANK = int(os.environ.get("RANK", "0"))
WORLD_SIZE = int(os.environ.get("WORLD_SIZE", "1"))
MASTER = (os.environ.get("MASTER_ADDR", "127.0.0.1"), int(os.environ.get("MASTER_PORT", "29500")))
LEARNING_RATE = 0.1


def connect() -> list[socket.socket]:
    """Rank 0 gets a connection to each other rank, and they get one to it."""
    if RANK == 0:
        with socket.create_server(MASTER) as server:
            return [server.accept()[0] for _ in range(WORLD_SIZE - 1)]
    for _ in range(600):
        try:
            return [socket.create_connection(MASTER)]
        except ConnectionRefusedError:
            time.sleep(0.05)
    raise TimeoutError("rank 0 never listened")


def average(values: list[float], peers: list[socket.socket]) -> list[float]:
    """An all-reduce, by way of rank 0."""
    wire = struct.Struct(f"{len(values)}d")

    def receive(peer: socket.socket) -> list[float]:
        message = peer.recv(wire.size, socket.MSG_WAITALL)
        if len(message) < wire.size:
            raise ConnectionError("Connection closed by peer")
        return list(wire.unpack(message))

    if RANK != 0:
        peers[0].sendall(wire.pack(*values))
        return receive(peers[0])
    means = [sum(column) / WORLD_SIZE for column in zip(values, *map(receive, peers), strict=True)]
    for peer in peers:
        peer.sendall(wire.pack(*means))
    return means


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--batch", type=int, default=16, help="samples a rank and step")
    args = parser.parse_args()

    peers, data = connect(), random.Random(RANK)
    slope, offset = 0.0, 0.0
    for step in range(args.steps):
        xs = [data.gauss(0, 1) for _ in range(args.batch)]
        errors = [slope * x + offset - (3 * x + 1 + data.gauss(0, 0.1)) for x in xs]
        sums = [
            math.fsum(e * e for e in errors),
            2 * sum(e * x for e, x in zip(errors, xs, strict=True)),
            2 * sum(errors),
        ]
        loss, slope_grad, offset_grad = average([total / args.batch for total in sums], peers)
        slope -= LEARNING_RATE * slope_grad
        offset -= LEARNING_RATE * offset_grad
        if RANK == 0:
            peak_gib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
            print(
                f"step {step} | epoch 0 | loss {loss:.4f} | grad_norm {math.hypot(slope_grad, offset_grad):.4f}"
                f" | lr {LEARNING_RATE:.2e} | mem {peak_gib:.2f} GiB"
            )


if __name__ == "__main__":
    main()
