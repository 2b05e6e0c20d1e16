"""Records the most that PyTorch's allocator has held in tensors on one GPU. See agent/observation/rank_peaks.h.

It calls the native functions that torch.cuda's own call, because a job's tests often mock those of torch.cuda.
"""

from _signal import SIG_BLOCK, SIG_SETMASK, SIGURG, pthread_sigmask
from os import environ
from sys import modules

from . import events, records
from .faults import harmless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

# torch.cuda and torch.accelerator look these up in torch._C at each call.
RESETS = ("_cuda_resetPeakMemoryStats", "_accelerator_resetPeakStats")

recorded_bytes = 0
has_wrapped_resets = False


def may_use_cuda() -> bool:
    """A process that was forked from one which used CUDA may not, and could find the allocator locked."""
    native = modules.get("torch._C")
    return native is not None and hasattr(native, "_cuda_memoryStats") and not native._cuda_isInBadFork()


def peak_bytes() -> int:
    # To count the GPUs any earlier would start CUDA's driver, and the job could then not use CUDA after a fork.
    if not may_use_cuda() or getattr(modules.get("torch.cuda"), "_initialized", False) is not True:
        return 0
    native = modules["torch._C"]
    # Each thread has its own current GPU, so all are read. That gives none of them a context.
    statistics = map(native._cuda_memoryStats, range(native._cuda_getDeviceCount()))
    return max((int(one["allocated_bytes"]["all"]["peak"]) for one in statistics), default=0)


def write(peak: int) -> None:
    # If the disk hangs, the agent takes this thread to be waiting for the GIL, and sends the signal of stacks.py.
    mask = pthread_sigmask(SIG_BLOCK, [SIGURG])
    try:
        records.append("gpu-memory", environ.get("RANK", ""), str(peak))
    finally:
        pthread_sigmask(SIG_SETMASK, mask)


@harmless
def record_peak(_argument: object = None) -> None:
    global recorded_bytes
    try:
        peak = peak_bytes()
        if peak > recorded_bytes:
            write(peak)
            recorded_bytes = peak
    except (RuntimeError, OSError):  # A pluggable allocator keeps no statistics, and a disk may be full.
        return


def after_recording(reset: "Callable[..., None]") -> "Callable[..., None]":
    def reset_peak(*arguments: object, **keywords: object) -> None:
        record_peak()
        return reset(*arguments, **keywords)

    return reset_peak


def on_import(_arguments: "tuple[Any, ...]", _cause: "FrameType | None") -> None:
    """PyTorch imports hundreds of modules after torch._C, and before a job can call it."""
    global has_wrapped_resets
    if has_wrapped_resets or not hasattr(modules.get("torch._C"), RESETS[0]):
        return
    has_wrapped_resets = True
    native = modules["torch._C"]
    for name in RESETS:
        if hasattr(native, name):
            setattr(native, name, after_recording(getattr(native, name)))


def start() -> None:
    events.listen("import", on_import)
    # A forked worker of multiprocessing calls this, and then os._exit.
    events.read_argument("multiprocessing.util", "_exit_function", "info", record_peak)
