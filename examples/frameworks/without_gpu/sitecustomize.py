"""Stands in for the CUDA calls that torchtitan and NeMo Automodel make even when they train on a CPU.

Python loads this file by itself, since the project file puts its folder on PYTHONPATH. Where PyTorch sees a GPU it
changes nothing. No file of either framework is edited: each is mended in memory, just after it is imported.
"""

import importlib.machinery
import os
import resource
import sys
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any


def peak_memory(*_: Any) -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def mend_torch(torch: Any) -> None:
    # The device's memory is the process's own, so the figures that both print are real.
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for device in (torch.cpu, torch.cuda):
        device.reset_peak_memory_stats = lambda *_: None
        device.empty_cache = lambda: None
        device.max_memory_allocated = peak_memory
    torch.cpu.memory_stats = lambda _: dict.fromkeys(
        ["active_bytes.all.peak", "reserved_bytes.all.peak"], peak_memory()
    )
    torch.cpu.get_device_name = lambda _: "CPU"
    torch.cpu.get_device_properties = lambda _: SimpleNamespace(total_memory=total)
    torch.cuda.current_device = lambda: "cpu"
    torch.cuda.synchronize = lambda *_: None
    # To compile for a CPU takes far longer than these jobs run.
    os.environ["TORCHDYNAMO_DISABLE"] = "1"
    start, barrier = torch.distributed.init_process_group, torch.distributed.barrier
    torch.distributed.init_process_group = lambda backend=None, **options: start("gloo", **options)
    torch.distributed.barrier = lambda *args, device_ids=None, **options: barrier(*args, **options)
    exchange_unevenly(torch.distributed)


def exchange_unevenly(distributed: Any) -> None:
    """Gloo's all_to_all wants lists of equal tensors, but its all_to_all_single takes any split."""

    def all_to_all(outputs: list[Any], inputs: list[Any], group: Any) -> None:
        cat, rows = sys.modules["torch"].cat, [len(output) for output in outputs]
        received = cat(outputs)
        distributed.all_to_all_single(received, cat(inputs), rows, [len(one) for one in inputs], group=group)
        for output, part in zip(outputs, received.split(rows), strict=True):
            output.copy_(part)

    distributed.all_to_all = all_to_all


def choose_the_cpu(utils: Any) -> None:
    utils.device_type, utils.device_module = "cpu", sys.modules["torch"].cpu


def attend_densely(attention: Any) -> None:
    """FlexAttention has no backward pass on a CPU."""
    from torch.nn.attention.flex_attention import create_mask
    from torch.nn.functional import scaled_dot_product_attention

    def attend(q: Any, k: Any, v: Any, *, block_mask: Any, scale: Any, enable_gqa: bool, **_: Any) -> Any:
        mask = create_mask(block_mask.mask_mod, 1, 1, q.shape[2], k.shape[2], device="cpu")
        return scaled_dot_product_attention(q, k, v, mask, scale=scale, enable_gqa=enable_gqa), None

    attention.FlexInnerAttention._compiled_flex_attn = staticmethod(attend)


def sum_plainly(fsdp: Any) -> None:
    """Gloo cannot scale while it sums, which is how FSDP divides gradients."""
    set_factor = fsdp.FSDPModule.set_gradient_divide_factor

    def set_factor_and_sum(self: Any, factor: float) -> None:
        set_factor(self, factor)
        self.set_force_sum_reduction_for_comms(True)

    fsdp.FSDPModule.set_gradient_divide_factor = set_factor_and_sum


def name_the_cpu(module: Any) -> None:
    """These modules spell out torch.device("cuda", ...)."""
    torch = module.torch

    class Torch:
        def __getattr__(self, name: str) -> Any:
            return (lambda *_: torch.device("cpu")) if name == "device" else getattr(torch, name)

    module.torch = Torch()


MENDS: dict[str, Callable[[Any], None]] = {
    "torch": mend_torch,
    "torch.distributed.fsdp": sum_plainly,
    "torchtitan.tools.utils": choose_the_cpu,
    "torchtitan.models.common.attention": attend_densely,
    "nemo_automodel._transformers.auto_model": name_the_cpu,
    "nemo_automodel.components.models.qwen3_moe.model": name_the_cpu,
}


class Mender(importlib.machinery.PathFinder):
    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: ModuleType | None = None) -> Any:
        spec: Any = super().find_spec(name, path, target) if name in MENDS else None
        if spec is not None:
            load = spec.loader.exec_module

            def load_and_mend(module: ModuleType) -> None:
                load(module)
                if not sys.modules["torch"].cuda.is_available():
                    MENDS[name](module)

            spec.loader.exec_module = load_and_mend
        return spec


sys.meta_path.insert(0, Mender)
