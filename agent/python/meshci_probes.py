"""Hands a PyTorch framework's tensors to meshci-probe. Copy this file, or put its folder on PYTHONPATH.

It needs only torch and safetensors.
"""

from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike

import torch
from safetensors.torch import load_file, save_file

Path = str | PathLike[str]

WEIGHTS = ("gate_up_proj", "gate_up_proj_bias", "down_proj", "down_proj_bias")


def _save(path: Path, tensors: dict[str, torch.Tensor]) -> None:
    save_file({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, path)


def save_logits(path: Path, logits: torch.Tensor) -> None:
    """Writes a file for `meshci-probe kl`. The last axis is the vocabulary, and the one before it the sequence."""
    is_readable = logits.dtype in (torch.float32, torch.float16, torch.bfloat16)
    _save(path, {"logits": logits if is_readable else logits.float()})


@dataclass(frozen=True)
class MoeInputs:
    hidden: torch.Tensor
    """tokens x width"""
    router_indices: torch.Tensor
    """tokens x top-k"""
    router_probs: torch.Tensor
    """tokens x top-k"""
    weights: dict[str, torch.Tensor]
    """By the names in WEIGHTS, which are those of gpt-oss's experts."""


def run_experts(
    layer: Callable[[MoeInputs], torch.Tensor],
    inputs_path: Path,
    candidate_path: Path,
    *,
    dtype: torch.dtype = torch.float32,
    device: torch.device | str = "cpu",
) -> None:
    """Runs `layer` on the file of `meshci-probe ep-parity --write-inputs`, and writes the file for `--candidate`.

    The layer returns tokens x width. Each input that autograd reaches from there has its gradient judged too.
    """
    stored = load_file(inputs_path)
    leaves = {name: stored[name].to(device, dtype).requires_grad_() for name in ("hidden", "router_probs", *WEIGHTS)}
    indices = stored["router_indices"].to(device, torch.int64)
    output = layer(
        MoeInputs(leaves["hidden"], indices, leaves["router_probs"], {name: leaves[name] for name in WEIGHTS})
    )

    if output.requires_grad:
        torch.autograd.backward(output, stored["output_grad"].to(output).view(output.shape))
    grads = {f"{name}_grad": leaf.grad for name, leaf in leaves.items() if leaf.grad is not None}
    _save(candidate_path, {"output": output, **grads})
