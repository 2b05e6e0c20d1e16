"""Each rank's peak in PyTorch's allocator. CI has no GPU, so the allocator is a stand-in: see scripts/gpu-check."""

from harness import by_name
from training import findings

# It has what the package uses of PyTorch. test_same_numbers.py holds the real one to those names.
TORCH = {
    "torch/__init__.py": "import torch._C\nimport torch.cuda\n",
    "torch/_C.py": """import os
peaks = [0, 0]
_cuda_isInBadFork = lambda: False
_cuda_memoryStats = lambda gpu: {"allocated_bytes": {"all": {"peak": peaks[gpu]}}}
def _cuda_getDeviceCount():
    import torch
    return len(peaks) if torch.cuda._initialized else os._exit(9)
def _cuda_resetPeakMemoryStats(gpu):
    peaks[gpu] = 0
""",
    "torch/cuda.py": "_initialized = False\n",
}
JOB = """import multiprocessing, os, pathlib, sys, time, torch
rank = int(os.environ["RANK"])

def allocate(gib):
    torch.cuda._initialized = True
    torch._C.peaks[rank % 2] = max(torch._C.peaks[rank % 2], gib << 30)

def resets():
    allocate(70)
    torch._C._cuda_resetPeakMemoryStats(rank % 2)
    assert torch._C.peaks == [0, 0]

def forks():
    worker = multiprocessing.get_context("fork").Process(target=allocate, args=[70])
    worker.start()
    worker.join()

def runs_out():
    allocate(70)
    raise RuntimeError("CUDA out of memory. Tried to allocate 20.00 GiB")

def is_killed():
    allocate(70)
    file = pathlib.Path(sys.modules["meshci_hook.records"].FOLDER, "gpu-memory")
    while not file.exists() or str(70 << 30) not in file.read_text():
        time.sleep(0.05)
    os.kill(os.getpid(), 9)

if rank == 0:
    print("step 1 | loss 2.0 | mem 40 GiB")
if rank == 3:
    globals()[sys.argv[1]]()
if sys.argv[1] != "uses_no_gpu":
    allocate(40 + rank)
"""


def test_headroom_is_of_the_fullest_rank_however_it_ends(project, torch_path):
    project.configure(nodes=12, gpu_memory_gib=80)
    for name, text in {**TORCH, "job.py": "uses_no_gpu = lambda: None\n" + JOB}.items():
        project.write(name, text)
    for name in ("resets", "forks", "runs_out", "is_killed", "uses_no_gpu"):
        project.recipe(name, f"python3 job.py {name}", nodes=2)
    project.recipe("off", "python3 job.py resets", nodes=2, record=False)
    project.run(env={"PATH": torch_path})
    jobs = by_name(project.json("show", "last"))

    peaks = {name: (job["usage"]["peak_allocated_gib"], job["usage"]["fullest_rank"]) for name, job in jobs.items()}
    assert peaks == {name: (None, None) if name in ("uses_no_gpu", "off") else (70, 3) for name in jobs}
    assert [(jobs[name]["status"], findings(jobs[name])) for name in ("uses_no_gpu", "off")] == [("passed", [])] * 2
    assert [one["message"] for one in jobs["resets"]["findings"]] == [
        "peak is 88% of the device: 70 of 80 GiB on rank 3"
    ]
    assert "70.00 (rank 3)" in project.call("show", "last").stdout
    samples = project.json("samples", "last", "resets")["samples"]
    of_ranks = {peak["rank"]: peak["allocated_gib"] for sample in samples for peak in sample["rank_peaks"]}
    assert of_ranks == {0: 40, 1: 41, 2: 42, 3: 70}
