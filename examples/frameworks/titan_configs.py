"""torchtitan's own debug models, cut down to what a CPU trains in seconds.

Its package has neither the tokenizer nor the text that they name, so these read the example's questions as bytes.
"""

from dataclasses import dataclass
from typing import Any

from torchtitan.components.data import ConcatThenSplitPackingConfig, IndexedJsonlSource, SingleDatasetConfig
from torchtitan.components.data.text_datasets import TextProcessor
from torchtitan.components.tokenizer import BaseTokenizer
from torchtitan.trainer import Trainer
from torchtitan_recipes.tests.models.deepseek_v3 import deepseek_v3_debugmodel
from torchtitan_recipes.tests.models.llama3 import llama3_debugmodel

CONTEXT = 64


class ByteTokenizer(BaseTokenizer):  # type: ignore[misc]
    @dataclass(kw_only=True, slots=True)
    class Config(BaseTokenizer.Config):  # type: ignore[misc]
        pass

    def __init__(self, config: Config, **_: Any) -> None:
        self.eos_id = 0

    def encode(self, text: str, **_: Any) -> list[int]:
        return [*text.encode(), self.eos_id]

    def decode(self, tokens: list[int]) -> str:
        return bytes(tokens).decode(errors="replace")

    def get_vocab_size(self) -> int:
        return 256


def _small(config: Trainer.Config) -> Trainer.Config:
    questions = SingleDatasetConfig(
        source=IndexedJsonlSource.Config(patterns=("data/products.jsonl",)),
        processor=TextProcessor.Config(text_fn=lambda row: f"{row['question']} {row['answer']}"),
    )
    config.dataloader.dataset = ConcatThenSplitPackingConfig(dataset=questions)
    config.tokenizer = ByteTokenizer.Config()
    config.hf_assets_path = "data"
    config.model.local_compile_regions = []
    config.training.num_tokens_per_microbatch_per_dp_rank = 2 * CONTEXT
    config.training.mixed_precision_param = "float32"
    config.training.disable_cuda_graphs = True
    config.debug.seed = 1
    return config


def llama() -> Trainer.Config:
    return _small(llama3_debugmodel(CONTEXT, attn_backend="flex"))


def moe() -> Trainer.Config:
    config = _small(deepseek_v3_debugmodel(CONTEXT, attn_backend="flex"))
    config.model.layers = config.model.layers[:2]  # A dense one, and one with experts.
    return config
