"""A tiny Llama and the example's questions as bytes, for Hugging Face's Trainer and for Lightning."""

import json
from pathlib import Path
from typing import Any

import torch
from transformers import LlamaConfig, LlamaForCausalLM

LENGTH = 32


def model() -> LlamaForCausalLM:
    torch.manual_seed(1)
    config = LlamaConfig(
        vocab_size=256, hidden_size=64, intermediate_size=128, num_hidden_layers=2, num_attention_heads=4
    )
    return LlamaForCausalLM(config)  # type: ignore[no-untyped-call]


def samples() -> Any:
    """A list serves as a data set."""
    rows = map(json.loads, Path("data/products.jsonl").read_text().splitlines())
    texts = (f"{row['question']} {row['answer']}".encode()[:LENGTH] for row in rows)
    return [dict.fromkeys(["input_ids", "labels"], torch.tensor(list(text))) for text in texts]
