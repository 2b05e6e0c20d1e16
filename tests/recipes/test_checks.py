"""What is checked besides the mesh's own arithmetic."""

import json

import pytest
from harness import problems, refusal

CI = "\nci: {command: 'true'}\n"
SOURCES = {
    "pkg/__init__.py": (
        "from .models import Shown\nfrom torch import Borrowed\n"
        '_LAZY = {"Lazy": ("pkg.models", "Lazy")}\ndef __getattr__(name):\n    raise SystemExit\n'
    ),
    "pkg/models.py": "open('ran', 'w')\nclass Shown: ...\nclass Lazy: ...\nasync def build(): ...\nALIAS: int = 1\n",
    "pkg/sub/__init__.py": "from pkg.models import (\n    ALIAS,\n)\n",
    "pkg/proxy.py": "class Proxy:\n    def __getattr__(self, name): ...\n",
    "pkg/lent/__init__.py": "from ._lazy import __getattr__\n",
    "pkg/made/__init__.py": "if True:\n    __getattr__ = make()\n",
    "pkg/star.py": "from torch import *\n",
    "pkg/loop.py": "from pkg.loop import Self\n",
    "pkg/sub/fast.cpython-311-x86_64-linux-gnu.so": "",
    "src/deep/__init__.py": "",
    "datasets/prepare.py": "",
}
TARGETS = {
    "pkg.models.Shown.from_pretrained": None,
    "pkg.models.build": None,
    "pkg.models": None,
    "pkg.Shown": None,
    "pkg.Lazy": None,
    "pkg.sub.ALIAS": None,
    "pkg.sub.fast.Kernel": None,
    "pkg/models.py:build": None,
    "torch.optim.Anything": None,
    "pkg.Borrowed": "warning",
    "pkg.Unlisted": "warning",
    "pkg.lent.Thing": "warning",
    "pkg.made.Thing": "warning",
    "pkg.sub._C.Op": "warning",
    "pkg.star.Anything": "warning",
    "pkg.loop.Self": "warning",
    "datasets.load_dataset": "warning",
    "made/later.py:build": "warning",
    "pkg.models.Shwon": "error",
    "pkg.sub.gone.Thing": "error",
    "pkg.proxy.Other": "error",
    "pkg/models.py:gone": "error",
    "deep.Thing": "error",
}


def test_targets_are_read_and_never_run(project):
    for path, text in SOURCES.items():
        project.write(path, text)
    for number, target in enumerate(TARGETS):
        project.write(f"recipes/{number}.yaml", f"model:\n  parts:\n    - _target_: {target}{CI}")
    project.write("recipes/fn.yaml", "data: {collate_fn: pkg.models.biuld}" + CI)
    jobs = project.plan()
    for number, (target, severity) in enumerate(TARGETS.items()):
        assert problems(jobs[str(number)]) == ([(severity, "target_not_found")] if severity else []), target
        assert all(problem["line"] == 3 for problem in jobs[str(number)]["problems"])
    assert jobs["fn"]["problems"][0]["fix"] == "did you mean build?"
    assert not (project.tree / "ran").exists()


def test_a_target_that_this_job_may_never_load_does_not_block_it(project):
    project.write("train.py", "def good(): ...")
    project.write("recipes/file.yaml", "output_fn: train.log" + CI)
    project.write("recipes/aside.yaml", "_old: {_target_: train.gone}" + CI)
    project.write("recipes/scope.yaml", "ci: {command: x, release: {_target_: train.gone}}")
    cells = "{c: {ok: {_target_: train.good}, bad: {_target_: train.gone}}}"
    project.write("recipes/m.yaml", f"ci: {{command: x, matrix: {cells}}}")
    assert {name: problems(job) for name, job in project.plan().items()} == {
        "file": [("warning", "target_not_found")],
        "aside": [("warning", "target_not_found")],
        "scope": [],
        "m_c=ok": [],
        "m_c=bad": [("error", "target_not_found")],
    }
    assert "gone" not in project.call("resolve", ".", "recipes/m.yaml", "--variant", "c=ok").stdout


@pytest.mark.parametrize(
    ("ci", "code"),
    [
        ("node_multiplier: 2", "doubtful_value"),
        ("nightly: {ci.nodes: 2}", "unread_key"),
        ("matrix: {wordl_size: [2]}", "unread_key"),
    ],
)
def test_a_ci_key_that_would_do_nothing_is_a_warning(project, ci, code):
    project.write("recipes/a.yaml", f"ci: {{command: x, {ci}}}")
    assert [problems(job) for job in project.plan().values()] == [[("warning", code)]]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"schedule": "0 25 * * *"}, "'25' for its hour"),
        ({"schedule": "0 2 * * *", "timezone": "Berlin"}, "no time zone 'Berlin'"),
        ({"schedule": "0 2 * * mon-fri", "timezone": "Europe/Berlin"}, None),
    ],
)
def test_a_schedule_that_the_service_would_refuse_is_a_warning_at_its_line(project, keys, said):
    project.recipe("a", "true")
    project.set_scope(**keys)
    lines = (project.tree / "meshci.yaml").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if '"schedule"' in text)
    done = project.call("plan")
    assert done.returncode == 0
    if said:
        assert f"meshci.yaml:{line}:" in done.stderr
        assert said in done.stderr
    else:
        assert done.stderr == ""


def test_a_misspelt_degree_of_torchtitan_is_a_warning(project):
    project.write("meshci.yaml", "format: torchtitan\n" + SCOPES)
    project.write("recipes/a.toml", "[parallelism]\ntensor_paralel_degree = 2\nenable_async_tensor_parallel = true")
    project.write("recipes/b.yaml", "job: {config_file: recipes/a.toml}\ntraining: {local_batchsize: 2}")
    assert [[problem["fix"] for problem in job["problems"]] for job in project.plan().values()] == [
        ["did you mean tensor_parallel_degree?"],
        ["did you mean local_batch_size?"],
    ]


def test_ep_must_divide_the_experts(project, tmp_path):
    cached = tmp_path / "hf/hub/models--acme--moe"
    for path, text in {
        "refs/main": "abc\n",
        "snapshots/abc/config.json": '{"text_config": {"num_experts": 6}}',
    }.items():
        (cached / path).parent.mkdir(parents=True)
        (cached / path).write_text(text)
    project.write("weights/config.json", '{\n\t"limit": [0, Infinity],\n\t"num_local_experts":10\n}')
    project.write("damaged/config.json", '{"num_local_experts": 1')
    models = {
        "inline": {"config": {"n_routed_experts": 6}},
        "cached": {"pretrained_model_name_or_path": "acme/moe"},
        "folder": {"config": {"pretrained_model_name_or_path": "weights"}},
        "overridden": {"pretrained_model_name_or_path": "acme/moe", "num_experts": 8},
        "unknown": {"pretrained_model_name_or_path": "acme/other"},
        "damaged": {"pretrained_model_name_or_path": "damaged"},
    }
    for name, model in models.items():
        project.write(f"recipes/{name}.yaml", f"model: {json.dumps(model)}\ndistributed: {{ep_size: 4}}{CI}")
    jobs = project.plan(env={"HF_HOME": str(tmp_path / "hf"), "HF_HUB_CACHE": None})
    assert {name for name, job in jobs.items() if job["problems"]} == {"inline", "cached", "folder"}
    assert problems(jobs["cached"]) == [("error", "experts_not_divisible")]
    assert jobs["cached"]["problems"][0]["fix"] == "set distributed.ep_size to 2"


@pytest.mark.parametrize(
    ("text", "code", "fix"),
    [
        ("moe_config: {a: 1}", "unread_key", "distributed.moe"),
        ("distributed: {tp_sise: 2}", "unread_key", "did you mean tp_size?"),
        ("model:\n\u00a0\u00a0name: x", "unread_key", "no-break spaces"),
        ("distributd: {tp_size: 2}", "unread_key", "did you mean distributed?"),
        ("step_scheduler: {global_batchsize: 2}", "unread_key", "did you mean global_batch_size?"),
        ("model: {backend: {attn: flex}}\npacked_sequence: {packed_sequence_size: 64}", "incompatible", "packing off"),
    ],
)
def test_what_is_only_likely_is_a_warning(project, text, code, fix):
    project.write("recipes/a.yaml", text + CI)
    job = project.plan()["a"]
    assert (job["status"], problems(job)) == ("ready", [("warning", code)])
    assert fix in job["problems"][0]["fix"]


SCOPES = "scopes: {nightly: {recipes: recipes/*}}\n"


def test_a_project_adds_its_own_rules(project):
    rules = """
rules:
  - when: {opt.name: [muon, dion], tp: {above: 1, below: 8}}
    unless: {opt.gathered: true}
    message: these need whole matrices
    fix: use adamw
  - {when: {model: {matches: "old/*"}, compile: {set: false}}, severity: warning, message: slow}
"""
    project.write("meshci.yaml", SCOPES + rules)
    recipes = {
        "clash": "tp: 2\nopt: {name: muon}",
        "excused": "tp: 2\nopt: {name: muon, gathered: yes}",
        "small": "tp: 1\nopt: {name: muon}",
        "large": "tp: 8\nopt: {name: muon}",
        "slow": "model: old/x\ncompile: none",
        "quick": "model: old/x\ncompile: false",
    }
    for name, text in recipes.items():
        project.write(f"recipes/{name}.yaml", text + CI)
    project.write("recipes/layered.yaml", "tp: 2\nci: {command: x, nightly: {opt.name: dion}}")
    jobs = project.plan()
    assert {name: problems(job) for name, job in jobs.items() if job["problems"]} == {
        "clash": [("error", "incompatible")],
        "layered": [("error", "incompatible")],
        "slow": [("warning", "incompatible")],
    }
    assert "clash.yaml:2: error: these need whole matrices\n  fix: use adamw" in project.call("plan").stdout


@pytest.mark.parametrize(
    ("rule", "says"),
    [
        ("{message: m}", "rules[].when is missing"),
        ("{when: {a: 1}}", "rules[].message is missing"),
        ("{when: {a: {b: 1}}, message: m}", "rules[].when.a.b is not a test"),
        ("{when: {a: {above: x}}, message: m}", "rules[].when.a.above must be a number"),
    ],
)
def test_a_bad_rule_is_refused(project, rule, says):
    project.write("meshci.yaml", f"{SCOPES}rules:\n  - {rule}\n")
    assert f"meshci.yaml:3: error: {says}" in refusal(project.call("plan"))
