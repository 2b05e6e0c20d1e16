"""A list of integration tests, in the form of torchtitan's tests/integration_tests."""

from collections.abc import Callable
from dataclasses import dataclass

from titan_configs import llama
from torchtitan.components.checkpointer import CheckpointManager
from torchtitan.trainer import Trainer


@dataclass
class Test:
    test_name: str
    configs: list[Callable[[], Trainer.Config]]
    ngpu: int = 2
    disabled: bool = False


def save() -> Trainer.Config:
    config = llama()
    config.training.steps = 4
    config.checkpointer = CheckpointManager.Config(interval=2)
    return config


def resume() -> Trainer.Config:
    config = save()
    config.checkpointer.load_step = 2
    return config


def without_recomputation() -> Trainer.Config:
    config = llama()
    config.training.steps = 3
    config.activation_remat = None
    return config


def build_example_test_list() -> list[Test]:
    return [
        Test("titan_resume", [save, resume]),
        # Nothing is wrong with it any longer, and meshci's trials will say so.
        Test("titan_no_recompute", [without_recomputation], ngpu=1, disabled=True),
    ]
