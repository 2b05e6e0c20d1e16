"""torchtitan's own configurations, as two of its releases give them."""

import json

from harness import problems

ASKS_FOR_A_GPU = """import torch
from {module} import llama3_debugmodel

def wide():
    if not (torch.cuda.is_available() and torch.cuda.get_device_capability() >= (9, 0)):
        raise ValueError("this needs Hopper")
    config = llama3_debugmodel()
    config.parallelism.pipeline_parallel_degree = 16
    config.parallelism.pipeline_parallel_schedule = "GPipe"
    return config

def hungry():
    return torch.zeros(1, device="cuda:99")

def broken():
    return {{}}["key"]
"""


def plan(example, release, patterns, **recipes):
    for name, recipe in recipes.items():
        example.write(f"own/{name}.yaml", json.dumps(recipe))
    settings = {
        "format": "torchtitan",
        "link": ["envs"],
        "scopes": {"nightly": {"recipes": ["own/*.yaml", *patterns], "ci": {"python": f"envs/{release}/bin/python"}}},
        "clusters": {"c": {"nodes": 4, "gpus_per_node": 8}},
    }
    example.write("meshci.yaml", json.dumps(settings))
    return example.plan()


def errors(jobs):
    return {name: [code for severity, code in problems(job) if severity == "error"] for name, job in jobs.items()}


def test_release_0_4_counts_tokens(example):
    llama = {"module": "torchtitan_recipes.models.llama3", "config": "llama3_8b"}
    moe = {"module": "torchtitan_recipes.tests.models.deepseek_v3", "config": "deepseek_v3_debugmodel"}
    two = {"world_size": 2}
    microbatch = {"num_tokens_per_microbatch_per_dp_rank": 128}
    pipeline = {"pipeline_parallel_degree": 2, "num_pp_microbatches": 4}
    example.write("mine.py", ASKS_FOR_A_GPU.format(module="torchtitan_recipes.tests.models.llama3"))
    jobs = plan(
        example,
        "torchtitan",
        ["mine.py"],
        step={
            **llama,
            "training": microbatch,
            "ci": {**two, "matrix": {"training.num_tokens_per_train_step": [300, 512]}},
        },
        odd={
            **llama,
            "training": {"num_tokens_per_microbatch_per_dp_rank": 7},
            "parallelism": {"tensor_parallel_degree": 2},
        },
        piped={**llama, "parallelism": pipeline, "ci": {**two, "matrix": {"ci.local_batch_size": [6, 8]}}},
        gone={**llama, "training": {"local_batch_size": 2}},
        lost={**llama, "config": "llama3_9b"},
        thirds={**moe, "ci": {"world_size": 3, "ep_size": 3}},
        narrow={**moe, "parallelism": {"tensor_parallel_degree": 2}},
    )
    assert errors(jobs) == {
        "step_num_tokens_per_train_step=300": ["batch_not_divisible"],
        "step_num_tokens_per_train_step=512": [],
        "odd": ["tokens_not_divisible"],
        "piped_local_batch_size=6": ["microbatch_not_divisible"],
        "piped_local_batch_size=8": [],
        "gone": ["unread_key"],
        "lost": ["invalid_recipe"],
        "thirds": ["experts_not_divisible"],
        "narrow": ["ep_below_tp"],
        "wide": [],
        "hungry": [],
        "broken": ["invalid_recipe"],
    }
    assert jobs["wide"]["nodes"] == 2
    assert problems(jobs["hungry"]) == [("warning", "doubtful_value")]


def test_release_0_3_counts_samples_and_takes_flags(example):
    (registry,) = example.tree.glob(
        "envs/torchtitan-0.3/lib/*/site-packages/torchtitan/models/llama3/config_registry.py"
    )
    example.write(
        "models/llama/config_registry.py",
        registry.read_text()
        .replace("from . ", "from torchtitan.models.llama3 ")
        .replace("from .model ", "from torchtitan.models.llama3.model "),
    )
    # The trainer's own parser, which prints what it has understood.
    parse = "from torchtitan.config import ConfigManager as M; c = M().parse_args(); print(c.training, c.compile)"
    example.write("run_train.sh", f'#!/bin/sh\npython3 -c "{parse}" --module $MODULE --config $CONFIG "$@"')
    (example.tree / "run_train.sh").chmod(0o755)
    llama = {"module": "llama3", "config": "llama3_debugmodel"}
    jobs = plan(
        example,
        "torchtitan-0.3",
        ["models/*/config_registry.py:llama3_[78]*b"],
        flags={**llama, "compile": {"enable": True}, "ci": {"local_batch_size": 3, "max_steps": 7}},
        uneven={**llama, "training": {"global_batch_size": 12}, "ci": {"world_size": 2}},
    )
    assert errors(jobs) == {"flags": [], "uneven": ["batch_not_divisible"], "llama3_8b": [], "llama3_70b": []}
    assert example.run("--job", "flags")["flags"]["status"] == "passed"
    understood = example.log("flags")[-1]
    assert all(part in understood for part in ("local_batch_size=3,", " steps=7,", "CompileConfig(enable=True"))
