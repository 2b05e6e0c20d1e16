"""The CUDA back end: on a real GPU where there is one, and on a simulated one wherever it is built."""

import re
import shutil
import subprocess

import pytest
from probe_harness import BIN, PEER_LOST, PROBE, ROOT, assert_could_not_run, finish

MODULE = "meshci-probe-cuda.so"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def install(folder, module=None):
    for name in ("meshci-probe", "meshci-gpu-check"):
        shutil.copy(BIN / name, folder)
    if module:
        (folder / MODULE).symlink_to(module)
    return folder / "meshci-probe"


@pytest.fixture
def built():
    if not (BIN / MODULE).exists():
        pytest.skip("this build has no CUDA back end, which needs nvcc 12 or later, cuBLAS and NCCL, and no sanitizer")


@pytest.fixture
def simulated(built, launcher, tmp_path):
    launcher.program = install(tmp_path, BIN / "simulated" / MODULE)
    (tmp_path / "libcuda.so.1").symlink_to(BIN / "simulated" / MODULE)
    launcher.variables = {"LD_LIBRARY_PATH": str(tmp_path)}
    return launcher


def assert_checks_hold(results):
    assert {result.status for result in results} == {0}, results
    assert results[0].out.count("as expected") >= 19


@pytest.mark.needs_gpu
@pytest.mark.parametrize("world", [1, 2])
def test_every_check_holds_on_a_real_gpu(built, launcher, world):
    if not shutil.which("nvidia-smi") or subprocess.run(["nvidia-smi", "-L"], capture_output=True).returncode != 0:
        pytest.skip("needs an NVIDIA GPU")
    launcher.program = BIN / "meshci-gpu-check"
    assert_checks_hold(launcher.run(world, "checks"))


def test_the_program_links_no_cuda_library():
    assert not re.search("lib(cuda|cublas|nccl)", subprocess.check_output(["ldd", PROBE], text=True))


def test_the_real_module_loads_and_never_falls_back_to_the_cpu(built, launcher):
    assert_could_not_run(launcher.run(1, "kl", "--backend", "cuda", **NO_GPU)[0], "no CUDA device")
    assert_could_not_run(launcher.run(1, "kl", MESHCI_PROBE_BACKEND="cuda", **NO_GPU)[0], "no CUDA device")
    assert launcher.report(1, "ep-parity", "--backend", "cpu", MESHCI_PROBE_BACKEND="cuda")["backend"] == "cpu"
    assert launcher.report(1, "ep-parity", "--backend", "auto", **NO_GPU)["backend"] == "cpu"


def test_a_module_that_is_absent_or_broken_is_reported(launcher, tmp_path):
    launcher.program = install(tmp_path)
    assert_could_not_run(launcher.run(1, "kl", "--backend", "cuda")[0], "this build has no CUDA back end")
    (tmp_path / MODULE).write_text("not a library")
    assert_could_not_run(launcher.run(1, "kl", "--backend", "cuda")[0], f"no CUDA back end could be loaded: .*{MODULE}")


def test_gpu_check_holds_with_two_ranks_on_one_simulated_gpu(simulated, tmp_path):
    simulated.program = tmp_path / "meshci-gpu-check"
    assert_checks_hold(simulated.run(2, "checks"))


def test_auto_follows_the_driver(simulated, tmp_path):
    doc = simulated.report(3, "ep-parity", SIMULATED_GPUS="2")
    assert doc.items() >= {"backend": "cuda", "device": "Simulated GPU", "passed": True}.items()
    assert simulated.report(1, "ep-parity", SIMULATED_GPUS="0")["backend"] == "cpu"
    (tmp_path / MODULE).unlink()
    assert "this build cannot use the GPU" in simulated.run(1, "ep-parity")[0].err


def test_a_rank_that_lost_its_gpu_is_named(simulated):
    port = simulated.port()
    ranks = [simulated.rank(rank, 2, port, "kl", SIMULATED_GPUS=gpus) for rank, gpus in enumerate("10")]
    for rank in ranks:
        assert_could_not_run(finish(rank), "no CUDA device is in use on rank 1")


def test_only_ranks_that_share_a_gpu_leave_the_fabric(simulated):
    small = ("collectives", "--mib", 0.1)
    assert "ranks 0, 2 share a GPU" in simulated.report(3, *small, SIMULATED_GPUS="2")["warnings"][0]
    assert simulated.report(2, *small, SIMULATED_GPUS="2")["warnings"] == []
    # What the user set stands, even if NCCL then refuses.
    assert_could_not_run(simulated.run(2, *small, NCCL_HOSTID="one")[0], f"Duplicate GPU|{PEER_LOST}")


def test_memory_reports_what_is_free(simulated):
    doc = simulated.report(1, "memory", "--vocabulary=64", "--sequence=8", "--layers=1")
    assert [doc[f"{name}_gib"] * 1024 for name in ("total", "context", "free", "budget")] == pytest.approx(
        [256, 16, 240, 239.1], abs=0.1
    )


def called_functions():
    source = "".join(path.read_text() for path in sorted((ROOT / "probes/cuda").iterdir()))
    names = set(re.findall(r"\b((?:cuda|cublas|nccl)[A-Z]\w+)(?:\(|, |\);)", source))
    simulation = "".join(path.read_text() for path in (ROOT / "tests/probes/simulated_gpu").glob("*.cpp"))
    defined = set(re.findall(r"^(?:cudaError|cublasStatus|ncclResult)_t (\w+)\(", simulation, re.MULTILINE))
    return sorted((names & defined | {"cudaLaunchKernelEx"}) - {"cudaGetLastError", "ncclCommGetAsyncError"})


@pytest.mark.parametrize("function", called_functions())
def test_every_call_is_checked(simulated, function):
    # Between them these two make every call.
    uses_memory = re.search("MemPoolGet|Trim|MemGetInfo", function)
    command = (
        ("memory", "--vocabulary=64", "--sequence=8") if uses_memory else ("train", "--steps=1", "--tp=2", "--ep=2")
    )
    if "Destroy" in function:
        command = ("ep-parity",)
    name = "launch_rows" if function == "cudaLaunchKernelEx" else function
    failed = simulated.run(2, *command, SIMULATED_FAILURE=function)
    assert {result.status for result in failed} == {3}
    assert re.search(rf"(CUDA|cuBLAS|NCCL) error: .*\(in {name}\)|no CUDA device", failed[0].err + failed[1].err)


@pytest.mark.parametrize("function", ["cuInit", "cudaStreamSynchronize", "ncclCommInitRank", "ncclCommDestroy"])
def test_a_call_that_never_returns_ends_at_the_deadline(simulated, function):
    (result,) = simulated.run(1, "ep-parity", "--timeout", 1, SIMULATED_HANG=function)
    assert_could_not_run(result, "Timed out waiting 1000ms for")


def test_an_error_in_nccls_background_ends_the_wait(simulated):
    (result,) = simulated.run(1, "ep-parity", SIMULATED_HANG="ncclGroupEnd", SIMULATED_FAILURE="ncclCommGetAsyncError")
    assert_could_not_run(result, "NCCL error: unhandled system error")


def test_a_dead_peer_ends_a_wait_that_nccl_never_would(simulated):
    *others, _ = simulated.run(3, "train", "--inject", "crash", "--inject-step", 1, "--timeout", 3600)
    for result in others:
        assert_could_not_run(result, PEER_LOST)


def test_an_oom_is_worded_as_pytorch_words_it(simulated):
    (result,) = simulated.run(1, "train", "--inject", "oom", "--inject-step", 0)
    assert_could_not_run(result, r"CUDA out of memory\. Tried to allocate")
