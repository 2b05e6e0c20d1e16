"""Holds the package's record of GPU memory to PyTorch's real allocator. scripts/gpu-check runs it, with no ci-agent."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GIB = 1 << 30
BEGINNING = "import os, time, torch\ndef allocate(): return torch.empty(1 << 30, dtype=torch.uint8, device='cuda')\n"
# Each has its code, its exit status, and the GiB that must be recorded.
CASES = {
    "CUDA is left alone": ("time.sleep(2.5); assert not torch.cuda.is_initialized()", 0, 0),
    "a fork can still use CUDA": ("time.sleep(2.5)\nif os.fork(): exit(os.wait()[1] != 0)\nallocate()", 0, 1),
    "a reset": ("allocate(); torch.cuda.reset_peak_memory_stats(); assert not torch.cuda.max_memory_allocated()", 0, 1),
    "an OOM": ("allocate(); torch.empty(1 << 45, dtype=torch.uint8, device='cuda')", 1, 1),
    "a kill": ("allocate(); time.sleep(2.5); os.kill(os.getpid(), 9)", -9, 1),
    "a graph's capture": (
        "x = allocate()\nwith torch.cuda.graph(torch.cuda.CUDAGraph()): x += 1; time.sleep(2.5)",
        0,
        1,
    ),
}


def run(code):
    """Lays out the folder as agent/hook/hook_folder.h does."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copytree(ROOT / "agent/python", folder / "python")
        shutil.copy(ROOT / "common/platform/import_guard.py", folder / "python/meshci_hook")
        (folder / "settings").write_text("record=true")
        peaks = folder / "records/gpu-memory"
        peaks.parent.mkdir()
        peaks.touch()
        variables = {**os.environ, "PYTHONPATH": str(folder / "python"), "RANK": "0"}
        done = subprocess.run([sys.executable, "-c", BEGINNING + code], env=variables, capture_output=True, text=True)
        return done, max((int(line.split()[1]) for line in peaks.read_text().splitlines()), default=0) / GIB


if __name__ == "__main__":
    wrong = 0
    for name, (code, status, gib) in CASES.items():
        done, recorded = run(code)
        is_right = done.returncode == status and abs(recorded - gib) < 0.01
        print(f"{'ok' if is_right else 'WRONG'}: {name}: exit {done.returncode}, {recorded:.3f} GiB recorded")
        if not is_right:
            wrong += 1
            print(done.stderr)
    sys.exit(wrong > 0)
