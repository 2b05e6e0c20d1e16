"""A recipe's settings, laid over a configuration function. Since release 0.4 torchtitan has no flags for them.

meshci gives a job this module, with one function added for each of its phases.
"""

import importlib
import json
from typing import Any
from unittest import mock

from torchtitan.config.parallelism import ParallelismConfig


def set_field(config: Any, key: str, value: Any) -> Any:
    """Returns the section that has the field."""
    *path, name = key.split(".")
    for part in path:
        config = getattr(config, part)
    setattr(config, name, tuple(value) if isinstance(getattr(config, name), tuple) else value)
    return config


def configured(module: str, function: str, settings_json: str) -> Any:
    make = getattr(importlib.import_module(module), function)
    settings = json.loads(settings_json)
    check = ParallelismConfig.__post_init__

    # The function builds its model for a mesh, and so must already see the recipe's.
    def set_and_check(parallelism: Any) -> None:
        for key, value in settings.items():
            if key.startswith("parallelism."):
                set_field(parallelism, key.removeprefix("parallelism."), value)
        check(parallelism)

    with mock.patch.object(ParallelismConfig, "__post_init__", set_and_check):
        config = make()
    for section in [set_field(config, key, value) for key, value in settings.items()]:
        if hasattr(section, "__post_init__"):
            section.__post_init__()
    return config
