"""An Automodel checkout: its phases, variants, commands and variables."""

import json
import re

import pytest
import yaml
from harness import problems, refusal

KNOWN = "recipe: TrainFinetuneRecipeForNextTokenPrediction\n"
CLUSTER = "clusters: {c: {nodes: 4, gpus_per_node: 2}}\n"
RELEASE = ("--scope", "release")
LAYERS = """
phases:
  release: {step_scheduler.max_steps: 50}
  checkpoint_robustness: {step_scheduler.global_batch_size: 32, step_scheduler.local_batch_size: 2}
conditional: [{when_recipe_contains_any: [peft], apply: {data.path: "{DATA}/{OTHER}"}}]
env: {EP_SIZE: {target: distributed.ep_size, phases: [release]}}
computed:
  - {target: checkpoint.dir, format: "{PIPELINE_DIR}/{TEST_NAME}/checkpoint", phases: [release]}
  - target: checkpoint.dir
    format: "{PIPELINE_DIR}/{TEST_NAME}/robustness_checkpoint"
    phases: [checkpoint_robustness]
fixture_keys: {checkpoint_robustness: [hf_kl_threshold, process_isolation, skip_hf_reload]}
"""


@pytest.fixture
def checkout(project):
    (project.tree / "meshci.yaml").unlink()
    project.write("tests/ci_tests/scripts/config_templates/ci_config.yaml", LAYERS)
    for folder in ("llm_finetune", "diffusion_finetune"):
        project.write(f"tests/ci_tests/configs/{folder}/override_recipes.yml", "")
    return project


def add(checkout, name, text):
    checkout.write(f"examples/llm_finetune/fam/{name}.yaml", KNOWN + text)
    return f"examples/llm_finetune/fam/{name}.yaml"


def test_without_clusters_of_its_own_the_usual_ones_are_assumed(checkout):
    add(checkout, "untagged", "step_scheduler: {global_batch_size: 4}\nci: {nodes: 1}")
    add(checkout, "multiplied", "ci: {nodes: 2, cluster_tag: gb200, node_multiplier: true, time: '30:00'}")
    add(checkout, "desk", "ci: {cluster_tag: gb10, time: '1:00:00', vllm_deploy: true, vllm_deploy_gpus: 2}")
    add(checkout, "alien", "ci: {cluster_tag: tpu, vllm_deploy: true}")
    blocked = {name: problems(job)[0][1] for name, job in checkout.plan(*RELEASE).items() if job["status"] == "blocked"}
    assert (blocked["alien"], blocked["desk_vllm_deploy"]) == ("no_such_cluster", "cluster_too_small")
    checkout.write("meshci.yaml", "elsewhere: [tpu, examples/**/desk.yaml]")
    plan = checkout.json("plan", *RELEASE)
    assert [(job["name"], job["nodes"], job["gpus_per_node"]) for job in plan["jobs"]] == [
        ("desk", 1, 1),
        ("multiplied", 4, 4),
        ("untagged", 1, 8),
    ]
    assert "set ci.cluster_tag to gb200" in plan["jobs"][2]["problems"][0]["fix"]
    assert [(one["variant"], one["reason"][:22]) for one in plan["skipped"]] == [
        (None, "no cluster has the tag"),
        ("vllm_deploy", "no cluster can take it"),
    ]
    assert (plan["gpu_hours"], plan["gpu_hours_saved"]) == (9, pytest.approx(8 / 6))


def test_resolve_says_which_layer_set_each_value(checkout):
    path = add(checkout, "a_peft", "lr: 1e-3\nci:\n  ep_size: 2\n  env_vars: {DATA: /d}\n  release: {seed: 7}\n")
    words = ("resolve", ".", path, "--phase", "release")
    settings = checkout.json(*words, "--explain", env={"OTHER": "the caller's"})["settings"]
    assert {one["key"]: (one["value"], one["layer"], one["line"]) for one in settings if one["key"][:3] != "ci."} == {
        "recipe": (KNOWN[8:-1], "recipe", 1),
        "lr": (0.001, "recipe", 2),
        "step_scheduler.max_steps": (50, "phases.release", None),
        "data.path": ("/d/{OTHER}", "conditional", None),
        "seed": (7, "ci.release", 6),
        "distributed.ep_size": (2, "env.EP_SIZE", 4),
        "checkpoint.dir": ("{PIPELINE_DIR}/{TEST_NAME}/checkpoint", "computed", None),
    }
    assert re.search(r"env\.EP_SIZE +4 +distributed\.ep_size +2\n", checkout.call(*words, "--explain").stdout)
    assert yaml.safe_load(checkout.call(*words).stdout) == {**checkout.json(*words), "lr": "1e-3"}
    assert "did you mean release?" in refusal(checkout.call("resolve", ".", path, "--phase", "relase"))
    assert "none.yaml: error: the project has no such file" in refusal(checkout.call("resolve", ".", "none.yaml"))


def test_a_fix_names_the_key_that_takes_effect(checkout):
    add(checkout, "a", "distributed: {ep_size: 2}\nci: {nodes: 1, ep_size: 16}")
    assert checkout.plan(*RELEASE)["a"]["problems"][0]["fix"] == "set ci.nodes to 2 or 4, or set ci.ep_size to 8"


def test_a_later_phase_only_warns(checkout):
    batch = "step_scheduler: {global_batch_size: 64}\n"
    add(checkout, "a", batch + "ci:\n  nodes: 4\n  checkpoint_robustness:\n    hf_kl_treshold: 1\n")
    job = checkout.plan(*RELEASE)["a"]
    assert problems(job) == [("warning", "unread_key"), ("warning", "batch_not_divisible")]
    assert job["problems"][0]["fix"] == "did you mean hf_kl_threshold?"
    assert "global_batch_size under ci.checkpoint_robustness to 64" in job["problems"][1]["fix"]
    assert (job["status"], job["problems"][1]["line"]) == ("ready", 5)


def test_a_key_that_the_frameworks_source_never_mentions_is_a_warning(checkout):
    add(checkout, "a", "optimizer: {}\noptimize: {}\n_aside: {}\ndistributed: {deep_key: 1, fancy: 1}")
    checkout.write("examples/llm_finetune/fam/other.yaml", "recipe: Other\noptimize: {}")
    assert not any(job["problems"] for job in checkout.plan(*RELEASE).values())
    checkout.write("nemo_automodel/recipes/train.py", "recipe = cfg.optimizer, cfg.get('global_batch_size')")
    checkout.write("nemo_automodel/components/distributed/far/away.py", "deep_key")
    jobs = checkout.plan(*RELEASE)
    assert [(one["line"], one["message"]) for one in jobs["a"]["problems"]] == [
        (3, "nothing is known to read optimize"),
        (5, "nothing is known to read distributed.fancy"),
    ]
    assert (jobs["a"]["status"], jobs["other"]["problems"]) == ("ready", [])


def test_sections_that_exclude_each_other_block_only_where_that_is_certain(checkout):
    checkout.write("examples/diffusion/finetune/flux.yaml", "fsdp: {a: 1}\nddp: {}")
    checkout.write("examples/diffusion/finetune/one.yaml", "fsdp: {a: 1}\nddp: null")
    add(checkout, "llm", "fsdp: {}\nddp: {}")
    assert {name: problems(job) for name, job in checkout.plan(*RELEASE).items()} == {
        "flux": [("error", "sections_conflict")],
        "one": [],
        "llm": [("warning", "sections_conflict")],
    }


def test_jobs_get_what_the_launchers_need(checkout):
    commands = [
        {"folder": "vlm_*", "command": "false"},
        {"folder": "llm_*", "command": "env", "env_vars": {"EXEC_CMD": "python", "A": "project"}},
        {"stage": "*_vllm_deploy", "command": "env"},
    ]
    checkout.write("meshci.yaml", f"{CLUSTER}commands: {json.dumps(commands)}")
    checkout.write("examples/llm_finetune/finetune.py", "")
    robustness = "checkpoint_robustness: {process_isolation: true, skip_hf_reload: true}"
    path = add(
        checkout, "a", f"ci: {{nodes: 2, nproc_per_node: 1, env_vars: {{A: own}}, vllm_deploy: true, {robustness}}}"
    )
    assert {job["status"] for job in checkout.run(*RELEASE).values()} == {"passed"}

    base, variant = (dict(line.partition("=")[::2] for line in checkout.log(job)) for job in ("a", "a_vllm_deploy"))
    wanted = {
        "CONFIG_PATH": path,
        "TEST_NAME": "a",
        "TEST_LEVEL": "release",
        "TEST_SCRIPT_PATH": "examples/llm_finetune/finetune.py",
        "TEST_NODE_COUNT": "2",
        "CONFIG_NPROC_PER_NODE": "1",
        "HAS_ROBUSTNESS": "true",
        "CHECKPOINT_ROBUSTNESS_PROCESS_ISOLATION": "true",
        "CHECKPOINT_ROBUSTNESS_PHASES": "train_and_save automodel_reload resume",
        "MODEL_FAMILY": "fam",
        "TIME": "00:10:00",
        "EXEC_CMD": "python",
        "A": "own",
    }
    assert {name: base[name] for name in wanted} == wanted
    assert base["SLURM_JOB_ID"] != variant["SLURM_JOB_ID"]
    assert (variant["TEST_NAME"], variant["CI_JOB_STAGE"]) == ("a_vllm_deploy", "sft_vllm_deploy")
    assert (variant["FINETUNE_TEST_NAME"], variant["MESHCI_BASE_OUTPUT_DIR"]) == ("a", base["MESHCI_OUTPUT_DIR"])


def test_a_variant_waits_for_its_base_and_is_skipped_if_that_did_not_pass(checkout):
    checkout.write(
        "meshci.yaml", CLUSTER + """commands: [{stage: "*vllm*", command: 'cat "$MESHCI_BASE_OUTPUT_DIR/w"'}]"""
    )
    save = """'sleep 0.5; echo weights > "$MESHCI_OUTPUT_DIR/w"'"""
    add(checkout, "good", f"ci: {{command: {save}, vllm_deploy: true, embed_eval: true}}")
    add(checkout, "bad", "ci: {command: 'false', vllm_deploy: true}")
    add(checkout, "stuck", "distributed: {ep_size: 4}\nci: {nodes: 1, vllm_deploy: true}")
    jobs = checkout.run(*RELEASE)
    assert checkout.log("good_vllm_deploy") == ["weights"]
    assert jobs["good_vllm_deploy"]["attempts"][0]["started_at"] >= jobs["good"]["attempts"][0]["ended_at"]
    for base in ("bad", "stuck"):
        variant = jobs[f"{base}_vllm_deploy"]
        assert (variant["status"], variant["reason"]) == ("skipped", f"it needs {base}, which did not pass")
    assert "has no command" in jobs["good_embed_eval"]["reason"]
    assert list(checkout.plan(*RELEASE, "--job", "good_vllm_deploy")) == ["good", "good_vllm_deploy"]


# Each line is one write, since torchrun puts its prefix before every piece of a line that it finds.
TRAINER = """
import sys
sys.stdout.write(f"train {open(sys.argv[1]).read().count('/checkpoint')}\\n")
"""
ROBUSTNESS = """
import os, re, sys
saved = re.search(r'dir: "(.*)"', open(sys.argv[2]).read())[1]
os.makedirs(saved + "/epoch_0_step_4", exist_ok=True)
sys.stdout.write(f"robustness {' '.join(sys.argv[3:])}\\n")
"""


def test_the_default_commands_train_test_the_checkpoint_and_deploy_it(checkout, torch_path):
    checkout.write("meshci.yaml", "clusters: {c: {nodes: 2}}")
    checkout.write("nemo_automodel/cli/app.py", TRAINER)
    checkout.write("tests/functional_tests/checkpoint_robustness/test_checkpoint_robustness_llm.py", ROBUSTNESS)
    checkout.write("pytest.py", "import sys\nprint(*sys.argv[-4:])")
    for package in ("tests", "tests/functional_tests"):
        checkout.write(f"{package}/__init__.py", "")
    steps = "env_vars: {CHECKPOINT_ROBUSTNESS_PHASES: save reload}"
    add(
        checkout,
        "a",
        f"ci: {{nodes: 2, vllm_deploy: true, {steps}, checkpoint_robustness: {{process_isolation: yes}}}}",
    )
    assert {job["status"] for job in checkout.run(*RELEASE, env={"PATH": torch_path}).values()} == {"passed"}
    said = re.findall(r"(?:train|robustness) .*", "\n".join(checkout.log("a", "--rank", 1)))
    assert said == ["train 1", "robustness --isolated_phase save", "robustness --isolated_phase reload"]
    (deployed,) = checkout.log("a_vllm_deploy")
    assert deployed.startswith("--deploy_mode sft --deploy_model_path /")
    assert deployed.endswith("/a/robustness_checkpoint/epoch_0_step_4/model/consolidated/")


def test_the_variant_of_a_blocked_job_counts_as_saved(checkout):
    add(checkout, "a", "distributed: {ep_size: 64}\nci: {nodes: 1, vllm_deploy: true}")
    plan = checkout.json("plan", *RELEASE)
    assert plan["gpu_hours"] == 0
    assert plan["gpu_hours_saved"] > 8 / 6


@pytest.mark.parametrize(
    ("parser", "status"),
    [
        ("pipeline_config = PipelineConfig()", "ready"),
        ('raise ValueError("no `distributed.pipeline` block was provided")', "blocked"),
        (None, "blocked"),
        pytest.param("#" * (9 << 20), "blocked", id="too large to read"),
    ],
)
def test_a_pipeline_block_is_needed_unless_the_trees_own_parser_does_without(checkout, parser, status):
    add(checkout, "a", "distributed: {pp_size: 2}\nstep_scheduler: {local_batch_size: 2}")
    if parser:
        checkout.write("nemo_automodel/recipes/_dist_setup.py", parser)
    assert checkout.plan(*RELEASE)["a"]["status"] == status


def test_a_recipe_is_not_told_of_the_golden_file_of_one_whose_name_begins_with_its_own(checkout):
    checkout.write("meshci.yaml", CLUSTER)
    for name in ("a", "a_peft"):
        add(checkout, name, "")
    checkout.write("tests/ci_tests/golden_values/llm_finetune/fam/a_peft_h100.jsonl", "")
    jobs = checkout.plan(*RELEASE)
    assert (problems(jobs["a"]), problems(jobs["a_peft"])) == ([], [("warning", "golden_unfit")])
