"""Times the kl probe beside PyTorch, on 1,024 x 128,256 bf16 logits. Exits 1 if a target is missed.

Usage: kl.py cpu|cuda FOLDER_OF_PROGRAMS
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

TOKENS, VOCABULARY = 1024, 128_256
RUNS = 7


def pytorch_kl(reference: torch.Tensor, candidate: torch.Tensor) -> float:
    """As frameworks compute it. It finds less than the probe does: no cosine and no greedy choices."""
    p, q = reference.float().log_softmax(-1), candidate.float().log_softmax(-1)
    return float((p.exp() * (p - q)).sum(-1).max())


def make_logits(device: str) -> tuple[torch.Tensor, torch.Tensor]:
    torch.manual_seed(0)
    reference = 4 * torch.randn(TOKENS, VOCABULARY, device=device)
    return reference.bfloat16(), (reference + 0.05 * torch.randn_like(reference)).bfloat16()


def median_ms(label: str, work: Callable[[], object]) -> float:
    work()
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        work()
        times.append(1e3 * (time.perf_counter() - start))
    print(f"{label:<44}{statistics.median(times):9.3f} ms   from {min(times):.3f} to {max(times):.3f}")
    return statistics.median(times)


def output_of(*command: str | Path) -> Any:
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def meets(label: str, value: float, target: float) -> bool:
    print(f"{label:<44}{value:9.2f}      target {target}: {'met' if value >= target else 'MISSED'}")
    return value >= target


def read_through(paths: list[Path]) -> None:
    piece = bytearray(1 << 18)
    for path in paths:
        with path.open("rb", buffering=0) as file:
            while file.readinto(piece):
                pass


def on_cpu(programs: Path) -> bool:
    from safetensors.torch import save_file  # A bare GPU machine need not have it.

    logits = make_logits("cpu")
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("reference", "candidate")]
        for path, tensor in zip(files, logits, strict=True):
            save_file({"logits": tensor}, path)

        def probe() -> Any:
            flags = f"--reference={files[0]}", f"--candidate={files[1]}", "--threshold=1", "--backend=cpu", "--json"
            return output_of(programs / "meshci-probe", "kl", *flags)

        report, want = probe(), pytorch_kl(*logits)
        print(f"{report['device']}, {torch.get_num_threads()} threads, PyTorch {torch.__version__}")
        print(f"largest KL: {report['max_kl']:.6g}, and by PyTorch {want:.6g}")
        median_ms("reading the two cached files, on one thread", lambda: read_through(files))
        ours = median_ms("meshci-probe kl, the whole process", probe)
    theirs = median_ms("PyTorch, the arithmetic alone", lambda: pytorch_kl(*logits))
    return meets("times faster than PyTorch", theirs / ours, 5) and bool(abs(report["max_kl"] - want) < 1e-2 * want)


def on_cuda(programs: Path) -> bool:
    report = output_of(programs / "meshci-gpu-check", "time-kl", str(TOKENS), str(VOCABULARY))
    print(f"{report['device']}, PyTorch {torch.__version__}")
    print(f"{'the kernel':<44}{report['kernel_ms']:9.3f} ms   {report['kernel_gbps']:.0f} GB/s")
    logits = make_logits("cuda")
    theirs = median_ms("PyTorch, eager", lambda: pytorch_kl(*logits))
    faster = meets("times faster than PyTorch", theirs / report["kernel_ms"], 5)
    return meets(f"share of a copy's {report['copy_gbps']:.0f} GB/s", report["share_of_copy"], 0.7) and faster


def main() -> int:
    if len(sys.argv) != 3 or sys.argv[1] not in ("cpu", "cuda"):
        print(__doc__, file=sys.stderr)
        return 2
    return 0 if (on_cpu if sys.argv[1] == "cpu" else on_cuda)(Path(sys.argv[2]).resolve()) else 1


if __name__ == "__main__":
    sys.exit(main())
