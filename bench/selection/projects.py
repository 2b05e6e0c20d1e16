"""Two projects whose trees hold a real framework's source, each with tiny CPU jobs of several model families."""

import hashlib
import json
import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
MESHCI = Path(os.environ.get("MESHCI_BIN", ROOT / "build/bin")) / "meshci"
EXAMPLE = ROOT / "examples/frameworks"
ENVIRONMENTS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "meshci/venvs"
STEPS = 3

SIZES = {"vocab_size": 256, "hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2}
HEADS = {"num_attention_heads": 4, "num_key_value_heads": 2}
EXPERTS = {"moe_intermediate_size": 32, "num_experts_per_tok": 2}
ROUTED = EXPERTS | {"n_routed_experts": 4, "n_group": 1, "topk_group": 1, "first_k_dense_replace": 1}
LATENT = {"num_key_value_heads": 4, "q_lora_rank": 16, "kv_lora_rank": 16, "qk_rope_head_dim": 8, "v_head_dim": 16}
LORA = {"_target_": "nemo_automodel.components._peft.lora.PeftConfig", "target_modules": "*_proj", "dim": 4}
# Without that variable it would start torchrun, which takes as long to import as the job does.
AUTOMODEL_COMMAND = "TORCHELASTIC_RUN_ID=0 python -m nemo_automodel.cli.app {config}"
# Each job's family, its architecture, the rest of its model's configuration, and the rest of its recipe.
AUTOMODEL_JOBS: dict[str, tuple[str, str, dict[str, Any], dict[str, Any]]] = {
    "llama": ("llama", "Llama", {}, {}),
    "qwen2_lora": ("qwen2", "Qwen2", {}, {"peft": LORA}),
    "qwen3_moe_ep2": ("qwen3_moe", "Qwen3Moe", EXPERTS | {"num_experts": 4}, {"distributed": {"ep_size": 2}}),
    "deepseek_v3": ("deepseek_v3", "DeepseekV3", ROUTED | LATENT | {"qk_nope_head_dim": 8}, {}),
    "glm4_moe": ("glm4_moe", "Glm4Moe", ROUTED | {"head_dim": 16}, {}),
}
# Each job's family, its configuration function, and its ranks.
TORCHTITAN_JOBS = {
    "llama3_fsdp2": ("llama3", "llama3_debugmodel", 2),
    "qwen3": ("qwen3", "qwen3_debugmodel", 1),
    "qwen3_moe": ("qwen3", "qwen3_moe_debug", 1),
    "deepseek_v3": ("deepseek_v3", "deepseek_v3_debugmodel", 1),
}
TORCHTITAN_CONFIG = """from small import CONTEXT, _small
from torchtitan_recipes.tests.models.{family} import {function}


def config():
    config = _small({function}(CONTEXT, attn_backend="flex"))
    config.model.layers = config.model.layers[:2]
    config.training.steps = {steps}
    return config
"""


@dataclass
class Project:
    tree: Path
    package: str
    families: list[str]  # The folders of the jobs' models.
    added: dict[str, str]  # The files that the framework's own tree lacks.

    def copy(self, name: str) -> "Project":
        """A clone, with a state directory of its own."""
        tree = self.tree.with_name(f"{self.tree.name}-{name}")
        if not tree.exists():
            self.git("clone", "--quiet", "--shared", "--branch", "main", ".", str(tree))
        return replace(self, tree=tree)

    @property
    def state(self) -> Path:
        return self.tree.with_suffix(".state") / "meshci"

    def git(self, *words: str) -> str:
        identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
        return subprocess.check_output(["git", *identity, *words], cwd=self.tree, text=True).strip()

    def meshci(self, *words: str) -> Any:
        variables = os.environ | {"XDG_STATE_HOME": str(self.state.parent)}
        done = subprocess.run([MESHCI, *words, "--json"], cwd=self.tree, env=variables, capture_output=True, text=True)
        if done.returncode > 1:
            raise SystemExit(f"meshci {' '.join(words)}: {done.stderr or done.stdout}")
        return json.loads(done.stdout)

    def plan_change(self, copy: "Project") -> Any:
        """What the copy's change selects, by this project's records."""
        return self.meshci("plan", str(copy.tree), "--changed-since", "main")

    def write(self, files: dict[str, str]) -> None:
        for path, text in files.items():
            (self.tree / path).parent.mkdir(parents=True, exist_ok=True)
            (self.tree / path).write_text(text)

    def commit(self, message: str) -> None:
        self.git("add", "--all", "--force")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)

    def restore(self) -> None:
        self.git("checkout", "--quiet", "--force", "--detach", "main")
        self.git("clean", "--quiet", "--force")

    def once(self, key: str, work: Callable[[], Any]) -> Any:
        file = self.tree.with_suffix(".runs") / hashlib.sha1(key.encode()).hexdigest()
        if not file.exists():
            file.parent.mkdir(exist_ok=True)
            file.write_text(json.dumps(work()))
        return json.loads(file.read_text())

    def run(self, *words: str) -> dict[str, Any]:
        """Each job's losses and gradients' norms, or else why it failed."""

        def result(job: Any) -> Any:
            if job["status"] != "passed":
                return (job["diagnosis"] or {}).get("summary", job["status"])
            return [[step["loss"], step["grad_norm"]] for step in self.meshci("steps", "last", job["name"])["steps"]]

        return {job["name"]: result(job) for job in self.meshci("run", *words)["jobs"]}

    def night(self) -> Any:
        """Runs every job on main, which gives each its record."""
        self.git("checkout", "--quiet", "--force", "main")
        return self.once("night", self._run_sound)

    def _run_sound(self) -> dict[str, Any]:
        results = self.run()
        for job, result in results.items():
            if isinstance(result, str) or len(result) != STEPS:
                raise SystemExit(f"{job} does not train with no fault: {result}")
        return results


def _project_files(name: str, recipes: dict[str, Any], more_mends: list[str]) -> dict[str, str]:
    variables = {"PYTHONPATH": "jobs:.", "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
    ci = {"python": str(ENVIRONMENTS / name / "bin/python"), "env_vars": variables, "world_size": 1}
    ci["tolerance"] = {"throughput": "off", "memory": "off"}
    project = {
        "name": name,
        "format": "native",
        "scopes": {"nightly": {"recipes": ["jobs/*.yaml"], "retries": 0, "ci": ci}},
        "clusters": {"here": {"nodes": len(recipes), "gpus_per_node": 2}},
    }
    without_gpu = (EXAMPLE / "without_gpu/sitecustomize.py").read_text()
    return {
        "meshci.yaml": json.dumps(project),
        "jobs/sitecustomize.py": f"{without_gpu}MENDS |= dict.fromkeys({more_mends}, name_the_cpu)\n",
        **{f"jobs/{job}.yaml": json.dumps(recipe) for job, recipe in recipes.items()},
    }


def _automodel_recipe(architecture: str, model: dict[str, Any], rest: dict[str, Any]) -> dict[str, Any]:
    components = "nemo_automodel.components"
    config = {"_target_": f"transformers.{architecture}Config", "architectures": [f"{architecture}ForCausalLM"]}
    backend = {"attn": "sdpa", "linear": "torch", "rms_norm": "torch", "experts": "torch", "dispatcher": "torch"}
    distributed = {"strategy": "fsdp2"} | rest.get("distributed", {})
    data = f"{components}.datasets.llm.mock_iterable_dataset.MockIterableDataset"
    return rest | {
        "recipe": "TrainFinetuneRecipeForNextTokenPrediction",
        "seed": 1,
        "dist_env": {"backend": "gloo", "timeout_minutes": 5},
        "distributed": distributed,
        "step_scheduler": {"global_batch_size": 4, "local_batch_size": 2, "num_epochs": 1, "max_steps": STEPS},
        "model": {
            "_target_": "nemo_automodel.NeMoAutoModelForCausalLM.from_config",
            "config": config | SIZES | HEADS | model,
            "backend": {"_target_": f"{components}.models.common.BackendConfig", **backend},
        },
        "checkpoint": {"enabled": False, "checkpoint_dir": "${MESHCI_OUTPUT_DIR}"},
        "loss_fn": {"_target_": f"{components}.loss.masked_ce.MaskedCrossEntropy"},
        "dataset": {"_target_": data, "vocab_size": 16, "seq_len": 32, "batch_size": 2},
        "dataloader": {"_target_": "torch.utils.data.DataLoader", "batch_size": None},
        "optimizer": {"_target_": "torch.optim.AdamW", "lr": 0.01},
        "ci": {"command": AUTOMODEL_COMMAND, "world_size": distributed.get("ep_size", 1)},
    }


def automodel(work: Path, checkout: Path) -> Project:
    families = sorted({family for family, *_ in AUTOMODEL_JOBS.values()})
    recipes = {job: _automodel_recipe(*parts[1:]) for job, parts in AUTOMODEL_JOBS.items()}
    models = [f"nemo_automodel.components.models.{family}.model" for family in families]
    added = _project_files("automodel", recipes, models)
    # Its recipes import these two loggers, which the jobs do not use and the environment lacks.
    added |= {"jobs/mlflow.py": "active_run = lambda: None\n", "jobs/wandb.py": "run = None\n"}
    project = Project(work / "automodel", "nemo_automodel", families, added)
    if not project.tree.exists():
        subprocess.run(["git", "clone", "--quiet", "--shared", checkout, project.tree], check=True)
        project.git("tag", "upstream")
        project.git("checkout", "--quiet", "-B", "main")
        project.write(added)
        project.commit("Add the jobs")
    return project


def torchtitan(work: Path) -> Project:
    command = "python -m torchtitan.train --module job_{} --config config"
    recipes = {
        job: {"ci": {"command": command.format(job), "world_size": n}} for job, (*_, n) in TORCHTITAN_JOBS.items()
    }
    added = _project_files("torchtitan", recipes, [])
    # Less its own two models, so that each job imports only its family.
    lines = (EXAMPLE / "titan_configs.py").read_text().partition("\ndef llama")[0].splitlines(keepends=True)
    added["jobs/small.py"] = "".join(line for line in lines if not line.startswith("from torchtitan_recipes"))
    added["data/products.jsonl"] = (EXAMPLE / "data/products.jsonl").read_text()
    for job, (family, function, _) in TORCHTITAN_JOBS.items():
        added[f"jobs/job_{job}.py"] = TORCHTITAN_CONFIG.format(family=family, function=function, steps=STEPS)
    project = Project(work / "torchtitan", "torchtitan", sorted({one[0] for one in TORCHTITAN_JOBS.values()}), added)
    if not project.tree.exists():
        (installed,) = ENVIRONMENTS.glob("torchtitan/lib/*/site-packages")
        for package in ("torchtitan", "torchtitan_recipes"):
            shutil.copytree(installed / package, project.tree / package, ignore=shutil.ignore_patterns("__pycache__"))
        project.git("init", "--quiet", "--initial-branch", "main")
        project.write(added)
        project.commit("Begin")
    return project
