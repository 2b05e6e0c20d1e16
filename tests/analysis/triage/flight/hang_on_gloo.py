"""Runs real PyTorch jobs of four ranks that go wrong, and leaves their dumps. Usage: hang_on_gloo.py FOLDER"""

import contextlib
import datetime
import multiprocessing
import pickle
import sys
import time
from pathlib import Path

import torch
import torch._inductor.codecache  # The first dump would import it in every rank, which takes seconds.
import torch.distributed as dist
from torch._C import _distributed_c10d as c10d

WORLD = 4


def healthy(rank, pair):
    dist.gather(torch.ones(2), [torch.ones(2) for _ in range(WORLD)] if rank == 0 else None)
    dist.scatter(torch.ones(2), [torch.ones(2) for _ in range(WORLD)] if rank == 0 else None)
    dist.all_to_all_single(torch.ones(10), torch.ones(WORLD * (rank + 1)), [1, 2, 3, 4], [rank + 1] * WORLD)


def absent(rank, pair):
    if rank != 2:
        dist.all_reduce(torch.ones(8))


def mismatch(rank, pair):
    if rank == 1:
        dist.broadcast(torch.ones(3), src=0)
    else:
        dist.all_reduce(torch.ones(8))


def chain(rank, pair):
    if rank != 3:
        dist.all_reduce(torch.ones(8), group=pair)
        dist.all_reduce(torch.ones(8))


def write_dumps(folder, rank):
    raw = c10d._dump_fr_trace()
    dumps = {"pickle": raw, "json": c10d._dump_fr_trace_json(), "protocol5": pickle.dumps(pickle.loads(raw), 5)}
    for form, dump in dumps.items():
        (folder / form).mkdir(exist_ok=True)
        (folder / form / f"trace_{rank}").write_bytes(dump)


def await_retirement():
    """Gloo's thread marks an operation as finished only after it has let the caller go on."""
    for _ in range(500):
        if all(entry["retired"] for entry in pickle.loads(c10d._dump_fr_trace())["entries"]):
            return
        time.sleep(0.1)


def run(job, folder, rank, everyone):
    dist.init_process_group("gloo", init_method=(folder / "store").as_uri(), rank=rank, world_size=WORLD)
    pair = [dist.new_group([0, 1]), dist.new_group([2, 3])][rank // 2]
    for _ in range(20):  # More than the buffer holds.
        dist.all_reduce(torch.ones(8), group=pair)
        dist.all_reduce(torch.ones(8))
    await_retirement()
    everyone.wait()
    if job is not healthy:  # Only now, so that a slow machine cannot time out on the way here.
        for group in [dist.group.WORLD] if rank < 2 else [pair, dist.group.WORLD]:  # Ranks 0 and 1 always meet.
            group.set_timeout(datetime.timedelta(seconds=2))
    with contextlib.suppress(RuntimeError):
        job(rank, pair)
    if job is healthy:
        await_retirement()
    write_dumps(folder, rank)
    everyone.wait()


def main():
    # Forked, so that PyTorch is imported once.
    context = multiprocessing.get_context("fork")
    ranks, barriers = [], []
    for job in (healthy, absent, mismatch, chain):
        folder = Path(sys.argv[1], job.__name__)
        folder.mkdir()
        barriers.append(context.Barrier(WORLD, timeout=100))
        ranks += [context.Process(target=run, args=(job, folder, rank, barriers[-1])) for rank in range(WORLD)]
    for rank in ranks:
        rank.start()
    for rank in ranks:
        rank.join()
    return any(rank.exitcode for rank in ranks)


if __name__ == "__main__":
    sys.exit(main())
