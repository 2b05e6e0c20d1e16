"""The CUDA back end: on a real GPU where there is one, and on a simulated one wherever it is built."""

import re
import shutil
import subprocess

import pytest
from probe_harness import BIN, PEER_LOST, PROBE, ROOT, assert_could_not_run, empty_root, finish

CUDA_PROGRAM = BIN / "meshci-probe-cuda"
SIMULATED = BIN / "simulated"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
KERNEL_FOLDERS = ("--dev", "/dev", "--proc", "/proc")
SMALL = ("collectives", "--mib", 0.1)


def simulate(*libraries):
    for library in libraries:
        library.parent.mkdir(parents=True, exist_ok=True)
        library.symlink_to(SIMULATED / "libsimulated_gpu.so")


@pytest.fixture
def built():
    if not CUDA_PROGRAM.exists():
        pytest.skip("this build has no CUDA back end, which needs nvcc 12 or later, cuBLAS and NCCL, and no sanitizer")


@pytest.fixture
def simulated(built, launcher, tmp_path):
    launcher.program = shutil.copy(PROBE, tmp_path)
    (tmp_path / CUDA_PROGRAM.name).symlink_to(SIMULATED / "simulated-probe-cuda")
    simulate(*(tmp_path / name for name in ("libcuda.so.1", "libcublas.so.12", "libcublas.so.13", "libnccl.so.2")))
    launcher.variables = {"LD_LIBRARY_PATH": str(tmp_path), "MESHCI_PROBE_BACKEND": "cuda"}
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


def test_the_cuda_program_needs_no_library_that_the_probe_does_not_carry(built):
    needed = re.findall(r"NEEDED.*\[(\w+)", subprocess.check_output(["readelf", "-d", CUDA_PROGRAM], text=True))
    assert "libc" in needed
    assert set(needed) <= {"ld", "libc", "libm", "libdl", "libpthread", "librt"}


def test_the_real_libraries_load_and_cuda_never_falls_back_to_the_cpu(built, launcher):
    (result,) = launcher.run(1, "kl", "--backend", "cuda", **NO_GPU)
    assert_could_not_run(result, "no CUDA device")
    assert "no usable" not in result.err
    assert_could_not_run(launcher.run(1, "kl", MESHCI_PROBE_BACKEND="cuda", **NO_GPU)[0], "no CUDA device")
    assert launcher.report(1, "ep-parity", "--backend", "cpu", MESHCI_PROBE_BACKEND="cuda")["backend"] == "cpu"
    assert launcher.report(1, "ep-parity", "--backend", "auto", **NO_GPU)["backend"] == "cpu"


def test_in_an_empty_root_it_names_all_that_it_lacks(built, launcher):
    result = finish(launcher.start(*empty_root(PROBE, CUDA_PROGRAM), *KERNEL_FOLDERS, PROBE, "kl", "--backend=cuda"))
    assert_could_not_run(
        result, r"no NVIDIA driver \(libcuda.so.1: .*libcublas.so.13: .*libcublas.so.12: .*libnccl.so.2: "
    )


def test_with_no_glibc_it_runs_on_the_libraries_of_the_jobs_python(simulated, tmp_path):
    packages = tmp_path / "env/lib/python3.12/site-packages/nvidia"
    (tmp_path / "env/bin").mkdir(parents=True)
    simulate(packages / "cublas/lib/libcublas.so.12", packages / "nccl/lib/libnccl.so.2")
    for library in [*tmp_path.glob("libcublas.*"), tmp_path / "libnccl.so.2"]:
        library.unlink()
    listing = subprocess.check_output(["ldd", SIMULATED / "libsimulated_gpu.so"], text=True)
    for library in re.findall(r"=> (\S+/lib(?:stdc|gcc)\S+)", listing):
        shutil.copy(library, tmp_path)
    simulated.prefix = [*empty_root(tmp_path, SIMULATED), *KERNEL_FOLDERS, "--setenv", "PATH", tmp_path / "env/bin"]
    doc = simulated.report(2, *SMALL)
    assert (doc["passed"], doc["backend"], doc["libraries"]) == (True, "cuda", "cuBLAS 0.0.0, NCCL 2.13.4")


def test_a_driver_or_library_that_is_too_old_is_named(simulated, tmp_path):
    (tmp_path / "libnccl.so.2").unlink()
    (tmp_path / "libnccl.so.2").symlink_to(subprocess.getoutput("cc -print-file-name=libm.so.6"))
    (result,) = simulated.run(1, "kl", SIMULATED_DRIVER="11080")
    assert_could_not_run(
        result, r"too old \(it has CUDA 11.8, .*libnccl.so.2 is too old: it has no nccl.*did load cuBLAS"
    )


def test_a_cuda_program_that_is_absent_or_broken_is_reported(launcher, tmp_path):
    launcher.program = shutil.copy(PROBE, tmp_path)
    launcher.variables = {"MESHCI_PROBE_BACKEND": "cuda"}
    assert_could_not_run(launcher.run(1, "kl")[0], "this build has no CUDA back end")
    assert launcher.report(1, "ep-parity", "--write-inputs", tmp_path / "inputs")["backend"] == "cpu"
    program = tmp_path / CUDA_PROGRAM.name
    program.write_text("not a program")
    assert_could_not_run(launcher.run(1, "kl")[0], f"{program} does not start: .")
    program.write_text("#!/bin/sh\necho meshci-probe 0.0.1\n")
    program.chmod(0o755)
    assert_could_not_run(launcher.run(1, "kl")[0], "no CUDA back end of this version: .* is meshci-probe 0.0.1")


def test_gpu_check_holds_with_two_ranks_on_one_simulated_gpu(simulated):
    simulated.program = SIMULATED / "simulated-gpu-check"
    assert_checks_hold(simulated.run(2, "checks"))


@pytest.mark.parametrize(
    ("files", "driver", "variables", "wants_cuda"),
    [
        ({"dev/nvidia0": ""}, None, {}, True),
        ({"dev/nvidia0": ""}, None, NO_GPU, False),
        ({"dev/nvidiactl": "", "dev/nvidia-nvswitch0": ""}, None, {}, False),
        ({"pci/vendor": "0x10de", "pci/class": "0x030200"}, None, {}, True),
        ({"pci/vendor": "0x10de", "pci/class": "0x030000"}, "nvidia", {}, True),
        ({"pci/vendor": "0x10de", "pci/class": "0x030000"}, "nouveau", {}, False),
        ({"pci/vendor": "0x10de", "pci/class": "0x060400"}, None, {}, False),
        ({"pci/vendor": "0x1a03", "pci/class": "0x030000"}, None, {}, False),
    ],
)
def test_auto_goes_by_the_hardware_and_not_by_its_driver(launcher, tmp_path, files, driver, variables, wants_cuda):
    for folder in ("dev", "pci"):
        (tmp_path / folder).mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    if driver:
        (tmp_path / "pci/driver").symlink_to(f"../../drivers/{driver}")
    launcher.prefix = [
        "bwrap",
        "--dev-bind",
        "/",
        "/",
        "--bind",
        tmp_path / "dev",
        "/dev",
        "--dev-bind",
        "/dev/null",
        "/dev/null",
    ]
    launcher.prefix += ["--tmpfs", "/sys", "--bind", tmp_path / "pci", "/sys/bus/pci/devices/0000:18:00.0"]
    launcher.prefix += [] if variables else ["--unsetenv", "CUDA_VISIBLE_DEVICES"]
    (result,) = launcher.run(1, "ep-parity", "--backend", "auto", **variables)
    if wants_cuda:
        assert_could_not_run(result, "no CUDA (device|back end)")
    else:
        assert result.out.endswith("(1 rank, cpu)\n"), result


def test_a_rank_on_another_back_end_is_named(simulated):
    port = simulated.port()
    ranks = [simulated.rank(rank, 2, port, "kl", "--backend", name) for rank, name in enumerate(["cuda", "cpu"])]
    for rank in ranks:
        assert_could_not_run(finish(rank), "no CUDA device is in use on rank 1")


def test_ranks_share_a_gpu_only_where_that_is_meant(simulated):
    first, other, last = simulated.run(3, *SMALL, SIMULATED_GPUS="2")
    for sharer in (first, last):
        assert_could_not_run(sharer, f"Duplicate GPU detected: ranks 0, 2 would share one, .* sees only 2|{PEER_LOST}")
    assert "Duplicate GPU" in first.err + last.err
    assert_could_not_run(other, PEER_LOST)
    assert {result.status for result in simulated.run(2, *SMALL, MESHCI_PROBE_SHARE_GPUS="0")} == {3}

    meant = simulated.report(3, *SMALL, SIMULATED_GPUS="2", MESHCI_PROBE_SHARE_GPUS="1")
    assert "ranks 0, 2 share a GPU" in meant["warnings"][0]
    doc = simulated.report(2, *SMALL, SIMULATED_GPUS="2")
    assert doc.items() >= {"backend": "cuda", "device": "Simulated GPU", "passed": True, "warnings": []}.items()
    # What the user set stands, even if NCCL then refuses.
    assert_could_not_run(simulated.run(2, *SMALL, NCCL_HOSTID="one")[0], f"NCCL error.*Duplicate GPU|{PEER_LOST}")


def test_memory_reports_what_is_free(simulated):
    doc = simulated.report(1, "memory", "--vocabulary=64", "--sequence=8", "--layers=1")
    assert [doc[f"{name}_gib"] * 1024 for name in ("total", "context", "free", "budget")] == pytest.approx(
        [256, 16, 240, 239.1], abs=0.1
    )


NEVER_FAIL = {"cudaGetLastError", "cublasGetProperty", "ncclGetVersion"}


def called_functions():
    source = "".join(path.read_text() for path in sorted((ROOT / "probes/cuda").iterdir()))
    names = set(re.findall(r"\b((?:cuda|cublas|nccl)[A-Z]\w+)(?:\(|, |\);)", source))
    simulation = "".join(path.read_text() for path in (ROOT / "tests/probes/simulated_gpu").glob("*.cpp"))
    defined = set(re.findall(r"^(?:cudaError|cublasStatus|ncclResult)_t (\w+)\(", simulation, re.MULTILINE))
    return sorted((names & defined | {"cudaLaunchKernelEx"}) - NEVER_FAIL - {"ncclCommGetAsyncError"})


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


@pytest.mark.parametrize(
    ("function", "limit_ms"),
    [
        ("cuDriverGetVersion", 2000),
        ("ncclCommInitRank", 2000),
        ("cudaStreamSynchronize", 1000),
        ("ncclCommDestroy", 1000),
    ],
)
def test_a_call_that_never_returns_ends_at_its_deadline(simulated, function, limit_ms):
    limits = ("--timeout", 1, "--start-timeout", 600) if limit_ms == 1000 else ("--start-timeout", 2)
    (result,) = simulated.run(1, "ep-parity", *limits, SIMULATED_HANG=function)
    assert_could_not_run(result, f"Timed out waiting {limit_ms}ms for")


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
