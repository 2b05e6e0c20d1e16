"""Trains a small classifier with DistributedDataParallel on CPUs. Start it with torchrun."""

import argparse
import json
import time

import torch
import torch.distributed as dist
from torch import nn

FEATURES, CLASSES, BATCH = 16, 4, 64
BAD_STEP = 6


def load_batch(teacher: torch.Tensor, data: torch.Generator, is_bad: bool) -> dict[str, torch.Tensor]:
    inputs = torch.randn(BATCH, FEATURES, generator=data)
    return {"inputs": inputs} if is_bad else {"inputs": inputs, "labels": (inputs @ teacher).argmax(dim=1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--bad-batch-rank", type=int, help=f"this rank gets a batch without labels at step {BAD_STEP}")
    args = parser.parse_args()

    dist.init_process_group("gloo")
    rank, world_size = dist.get_rank(), dist.get_world_size()
    torch.manual_seed(0)
    teacher = torch.randn(FEATURES, CLASSES)
    model = nn.parallel.DistributedDataParallel(
        nn.Sequential(nn.Linear(FEATURES, 64), nn.ReLU(), nn.Linear(64, CLASSES))
    )
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-2)
    data = torch.Generator().manual_seed(1 + rank)

    for step in range(args.steps):
        began = time.perf_counter()
        batch = load_batch(teacher, data, is_bad=rank == args.bad_batch_rank and step == BAD_STEP)
        loss = nn.functional.cross_entropy(model(batch["inputs"]), batch["labels"])
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()

        total = loss.detach().clone()
        dist.all_reduce(total)
        if rank == 0:
            per_second = BATCH * world_size / (time.perf_counter() - began)
            print(json.dumps({"step": step, "loss": total.item() / world_size, "tps": round(per_second)}))
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
