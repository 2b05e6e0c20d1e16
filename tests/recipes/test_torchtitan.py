"""torchtitan's TOML files and lists of tests, run against a stand-in for its launcher."""

import contextlib
import json
import sqlite3

import pytest
from harness import blame, problems
from training import findings

BASE = "[job]\ndescription = 'x'\n[training]\nlocal_batch_size = 8\n[parallelism]\ntensor_parallel_degree = 1\n"
LAUNCHER = '#!/bin/sh\necho "$CONFIG_FILE$MODULE $CONFIG|$NGPU|$LOG_RANK|$*" | sed "s|$MESHCI_OUTPUT_DIR|OUT|g"\n'
TESTS = """
from types import SimpleNamespace as Bag
print("noise")

def big():
    return Bag(parallelism=Bag(tensor_parallel_degree=4, odd=object()))

def build_features_test_list():
    return [
        Bag(test_name="resume", ngpu=2, override_args=[
            ["--checkpoint.enable", "--activation_checkpoint.mode 'none'"],
            ["--load /tmp/artifacts-to-be-uploaded/resume/step-10", "--parallelism.tensor-parallel-degree=4"],
        ]),
        Bag(test_name="stuck", override_args=[["--parallelism.expert_parallel_degree 8"]]),
        Bag(test_name="off", ngpu=1, disabled=True, override_args=[["--parallelism.tensor_parallel_degree 2"]]),
        Bag(test_name="python", ngpu=4, configs=[big], override_args=[()]),
        Bag(test_name="python_stuck", ngpu=2, configs=[big], override_args=[()]),
    ]
"""


def configure(project, pattern, gpus=4, **scope):
    settings = {
        "format": "torchtitan",
        "scopes": {"nightly": {"recipes": [pattern], **scope}},
        "clusters": {"c": {"nodes": 4, "gpus_per_node": gpus}},
    }
    project.write("meshci.yaml", json.dumps(settings))
    project.write("base.toml", BASE)
    project.write("run_train.sh", LAUNCHER)
    (project.tree / "run_train.sh").chmod(0o755)


def test_a_toml_file_runs_on_the_ranks_that_its_mesh_needs(project):
    configure(project, "*.toml")
    project.write("pyproject.toml", "[tool]\n")
    project.write("two.toml", "\ufeff[parallelism]\r\ndata_parallel_shard_degree = 2\r\n")
    project.write("wide.toml", "[parallelism]\ntensor_parallel_degree = 8\n")
    project.write("typo.toml", "[job]\na = \n")
    project.write("deep.toml", "[job]\n" + "a." * 16000 + "a = 1\n")
    jobs = project.run(program=project.stand_in("torchrun", 'test $NODE_RANK != 0 || echo "$*"'))
    assert project.log("base") == ["base.toml |4|0,1,2,3|--job.dump_folder OUT"]
    assert project.log("two") == ["two.toml |2|0,1|--job.dump_folder OUT"]
    assert (jobs["wide"]["nodes"], jobs["wide"]["nodes_source"]) == (2, "inferred")
    assert project.log("wide")[0].startswith("--nnodes=2 --node-rank=0 --nproc-per-node=4 ")
    assert " -m torchtitan.train --job.config_file wide.toml --job.dump_folder " in project.log("wide")[0]
    assert (jobs["typo"]["status"], jobs["typo"]["problems"][0]["line"]) == ("blocked", 2)
    assert "nest over 64 deep" in jobs["deep"]["problems"][0]["message"]
    assert "pyproject" not in jobs
    assert "TOML has no place for it" in project.call("plan", "--fix").stderr


def test_a_recipe_overrides_a_toml_file(project):
    configure(project, "recipes/*.yaml")
    project.write(
        "recipes/a.yaml",
        "job: {config_file: base.toml}\nmodel: {converters: [a, b], flavor: $(x) y}\n"
        "ci: {world_size: 2, max_steps: 3, matrix: {compile.enable: [true, false]}}",
    )
    project.write("recipes/lost.yaml", "job: {config_file: gone.toml}")
    project.write("recipes/none.yaml", "ci: {nodes: 1}")
    jobs = project.run()
    start = "base.toml |2|0,1|--job.dump_folder OUT --model.converters=a,b --model.flavor=$(x) y --training.steps=3"
    assert project.log("a_compile.enable=true") == [f"{start} --compile.enable"]
    assert project.log("a_compile.enable=false") == [f"{start} --compile.no-enable"]
    assert "gone.toml: cannot read" in jobs["lost"]["problems"][0]["message"]
    assert jobs["none"]["problems"][0]["message"] == "it names no configuration"
    settings = project.json("resolve", ".", "recipes/a.yaml", "--variant", "compile.enable=true", "--explain")[
        "settings"
    ]
    layers = {one["key"]: one["layer"] for one in settings}
    assert [layers[key] for key in ("training.local_batch_size", "model.flavor", "compile.enable")] == [
        "base.toml",
        "recipe",
        "ci.matrix",
    ]


@pytest.mark.parametrize(
    ("parallelism", "training", "wanted"),
    [
        ({"data_parallel_replicate_degree": 4}, {}, None),
        ({"data_parallel_shard_degree": 2}, {}, ("error", "mesh_below_world")),
        ({"data_parallel_shard_degree": 8}, {}, ("error", "mesh_exceeds_world")),
        ({"data_parallel_replicate_degree": 3}, {}, ("error", "world_not_divisible")),
        ({"data_parallel_replicate_degree": 2, "expert_parallel_degree": 4}, {}, ("error", "ep_not_divisible")),
        ({"expert_parallel_degree": 2, "expert_tensor_parallel_degree": 2}, {}, ("error", "etp_invalid")),
        ({"expert_tensor_parallel_degree": 8, "pipeline_parallel_microbatch_size": 3}, {}, None),
        (
            {"pipeline_parallel_degree": 2, "pipeline_parallel_microbatch_size": 3},
            {},
            ("error", "microbatch_not_divisible"),
        ),
        ({}, {"global_batch_size": 48}, ("error", "batch_not_divisible")),
        ({}, {"global_batch_size": -1}, None),
        (
            {"pipeline_parallel_degree": 2, "pipeline_parallel_schedule": "Interleaved1F1B"},
            {"local_batch_size": 2},
            ("warning", "too_few_microbatches"),
        ),
    ],
)
def test_its_rules(project, parallelism, training, wanted):
    configure(project, "recipes/*.yaml")
    recipe = {"job": {"config_file": "base.toml"}, "parallelism": parallelism, "training": training, "ci": {"nodes": 1}}
    project.write("recipes/a.yaml", json.dumps(recipe))
    assert problems(project.plan()["a"]) == ([wanted] if wanted else [])


def test_a_list_of_tests_is_exported(project):
    configure(project, "suites/*.py", base_config="base.toml")
    project.write("suites/features.py", TESTS)
    project.write("suites/broken.py", "\nimport missing_module\n")
    jobs = project.run()
    assert {name: (job["status"], problems(job)) for name, job in jobs.items()} == {
        "broken": ("blocked", [("error", "invalid_recipe")]),
        "resume": ("passed", [("warning", "world_not_divisible")]),
        "stuck": ("blocked", [("error", "ep_not_divisible")]),
        "off": ("skipped", [("warning", "world_not_divisible")]),
        "python": ("passed", []),
        "python_stuck": ("blocked", [("error", "world_not_divisible")]),
    }
    assert project.log("resume") == [
        "base.toml |2|0,1|--job.dump_folder OUT --checkpoint.enable --activation_checkpoint.mode none",
        "base.toml |2|0,1|--job.dump_folder OUT --load OUT/step-10 --parallelism.tensor-parallel-degree=4",
    ]
    assert project.log("python") == ["suites.features big|4|0,1,2,3|--dump_folder OUT"]
    assert jobs["stuck"]["problems"][0]["fix"].startswith(
        "set ngpu to 8 or 16, or set parallelism.expert_parallel_degree to 4"
    )
    assert (jobs["broken"]["problems"][0]["line"], jobs["off"]["quarantine"]) == (2, "it is disabled in its list")
    assert not list(project.tree.rglob("__pycache__"))


def test_a_rehearsal_takes_its_mesh(project):
    configure(project, "a.toml")
    project.write("a.toml", "[parallelism]\ndata_parallel_replicate_degree = 2\npipeline_parallel_degree = 2\n")
    project.run("--rehearse", program=project.stand_in("meshci-probe", 'test $RANK != 0 || echo "$*"'))
    mesh = "--dp-replicate 1 --tp 1 --cp 1 --pp 2 --ep 1 --global-batch 16 --local-batch 8 --microbatch 1"
    assert project.log("a") == [f"train --json {mesh}"]


def test_a_golden_curve_counts_up_to_the_steps_of_the_toml_file(project):
    configure(project, "a.toml", ci={"golden": "golden.jsonl"})
    project.write("a.toml", "[training]\nsteps = 6\n")
    project.write("golden.jsonl", "".join(f'{{"step": {step}, "loss": 2}}\n' for step in range(1, 21)))
    project.write("run_train.sh", "#!/bin/sh\nseq -f 'step: %g loss: 2' 6\n")
    assert project.run()["a"]["findings"] == []


def test_two_tests_of_one_name_have_a_history_each(project):
    configure(project, "suite.py", base_config="base.toml")
    project.write("suite.py", TESTS.replace('"stuck"', '"resume"'))
    assert [job["variant"] for name, job in project.plan().items() if "resume" in name] == ["resume", "resume_2"]


def test_a_configuration_that_raises_blocks_only_its_own_test(project):
    configure(project, "suite.py")
    lacking = 'Bag(test_name="lacking", configs=[big, lacks]),\n    ]\ndef lacks():\n    import fla\n'
    project.write("suite.py", TESTS.removesuffix("]\n") + "    " + lacking)
    jobs = project.plan()
    (problem,) = jobs["lacking"]["problems"]
    assert problem["message"] == "lacks of suite raised ModuleNotFoundError: No module named 'fla'"
    assert (project.tree / "suite.py").read_text().splitlines()[problem["line"] - 1] == "    import fla"
    assert (jobs["lacking"]["status"], jobs["python"]["status"]) == ("blocked", "ready")


def test_a_configuration_that_crashes_python_leaves_the_other_files_their_jobs(project):
    configure(project, "*.py")
    project.write("crash.py", "import os\nos.abort()")
    project.write("suite.py", TESTS)
    jobs = project.plan()
    assert (jobs["crash"]["status"], jobs["python"]["status"]) == ("blocked", "ready")


def test_a_recipes_flags_come_before_a_subcommand(project):
    configure(project, "suite.py", ci={"max_steps": 3})
    project.write(
        "suite.py",
        """from types import SimpleNamespace as Bag
def small():
    return Bag(training=Bag(steps=1), activation_checkpoint=None)
def build_test_list():
    return [Bag(test_name="a", ngpu=1, override_args=[["--module suite --config=small activation-checkpoint:full"]])]
""",
    )
    project.run()
    assert project.log("a") == ["suite small|1|0|--dump_folder OUT --training.steps=3 activation-checkpoint:full"]


@pytest.mark.parametrize("release", ["0.3", "0.4"])
def test_a_key_with_hyphens_sets_the_field_with_underscores(project, release):
    configure(project, "recipes/*.yaml")
    project.write("torchtitan/__init__.py", "")
    project.write("torchtitan/config/parallelism.py", "class ParallelismConfig:\n    __post_init__ = None\n")
    project.write("suite.py", TESTS)
    shown = "--parallelism.tensor_parallel_degree=2"
    if release == "0.4":
        project.write("torchtitan/config/loader.py", "")
        project.write("run_train.sh", '#!/bin/sh\npython3 -c "import $MODULE; print($MODULE.$CONFIG())"\n')
        shown = "tensor_parallel_degree=2,"
    project.write("recipes/a.yaml", "{module: suite, config: big, parallelism: {tensor-parallel-degree: 2}}")
    project.set_scope(ci={"world_size": 2})  # The function's own degree of 4 would not start.
    assert project.run()["a"]["status"] == "passed"
    assert shown in project.log("a")[-1]


# Each rank prints all its steps in turn, as ranks behind torchrun's --tee can seem to.
TWO_RUNS = """#!/bin/sh
. ./losses
case "$*" in *--load*) loss=$RESUMED first=3 ;; *) loss=$SAVED first=1 ;; esac
for rank in 0 1; do seq -f "[rank$rank]:step: %g loss: $loss" $first 4; done
"""


@pytest.fixture
def two_runs(project):
    def run(saved=2, resumed=3):
        project.write("losses", f"SAVED={saved} RESUMED={resumed}")
        project.commit()
        return project.run("--job", "resume")["resume"]

    configure(project, "suite.py", base_config="base.toml")
    project.write("suite.py", TESTS)
    project.write("run_train.sh", TWO_RUNS)
    return run


def test_each_run_of_a_test_keeps_its_curve_and_is_compared(project, two_runs):
    assert two_runs()["metrics"]["steps"] == 6
    steps = [(step["phase"], step["step"], step["loss"]) for step in project.json("steps", "last", "resume")["steps"]]
    assert steps == [(1, 1, 2), (1, 2, 2), (1, 3, 2), (1, 4, 2), (2, 3, 3), (2, 4, 3)]
    for phase, changed in ((1, {"saved": 5}), (2, {"resumed": 5})):
        (finding,) = two_runs(**changed)["findings"]
        assert (finding["kind"], finding["message"].partition(",")[0]) == ("loss_diverged", f"in phase {phase}")
        assert project.json("diff", 1, "last")["jobs"][0]["outcome"] == "regressed"
    assert blame(two_runs(resumed="nan"))[0] == "numerics"


def test_a_golden_file_holds_every_run_of_a_test(project, two_runs):
    project.set_scope(ci={"golden": "golden/{job}.jsonl"})
    two_runs()
    project.call("golden", "accept", "last", "resume", "--reason", "New", "--by", "ana")
    assert two_runs()["findings"] == []
    project.write("right.log", project.call("logs", "last", "resume").stdout)
    assert findings(two_runs(resumed=5)) == [("loss_diverged", "error")]
    project.write("wrong.log", project.call("logs", "last", "resume").stdout)
    verdicts = [project.call("compare", log, "golden/resume.jsonl").returncode for log in ("right.log", "wrong.log")]
    assert verdicts == [0, 1]


def test_its_own_golden_losses_are_read_and_written(project):
    configure(project, "base.toml", ci={"golden": "losses/llama3_{gpu}.txt"})
    project.write("losses/llama3_c.txt", "1 2.000000238\n2 1.5\n")
    project.write("run_train.sh", "#!/bin/sh\nseq -f 'step: %g loss: 2' 2\n")
    project.commit()
    (finding,) = project.run()["base"]["findings"]
    assert (finding["kind"], finding["step"]) == ("loss_diverged", 2)
    project.call("golden", "accept", "last", "base", "--reason", "New", "--by", "ana")
    assert (project.tree / "losses/llama3_c.txt").read_text() == "1 2\n2 2\n"


def test_the_baseline_starts_again_after_runs_that_were_stored_as_one_curve(project, two_runs):
    two_runs()
    with contextlib.closing(sqlite3.connect(project.state / "meshci.db")) as database, database:
        database.execute("UPDATE OR REPLACE steps SET phase = 0 WHERE phase = 1")
        database.execute("UPDATE jobs SET plan = json_remove(plan, '$.has_phases')")
    assert findings(two_runs()) == [("baseline_restarted", "warning")]
    assert findings(two_runs()) == []
    assert findings(two_runs(resumed=9)) == [("loss_diverged", "error")]


def test_a_list_that_cannot_be_searched_is_not_left_out(project):
    project.write("meshci.yaml", "format: torchtitan\nclusters: {c: {nodes: 1, gpus_per_node: 8}}")
    project.write("tests/integration_tests/helpers.py", "raise ValueError")
    project.write("tests/integration_tests/large.py", "raise ValueError\n" + "#" * (9 << 20))
    assert {name: job["status"] for name, job in project.plan().items()} == {"large": "blocked"}


def test_an_old_commit_is_planned_with_its_own_code(project):
    configure(project, "tests.py")
    listing = "[Bag(test_name='a', ngpu=sizes.RANKS, override_args=[[]])]"
    imports = "import sizes\nfrom types import SimpleNamespace as Bag"
    project.write("tests.py", f"{imports}\ndef build_features_test_list():\n    return {listing}\n")
    commits = []
    for ranks in (1, 2, 4):
        project.write("src/sizes.py", f"RANKS = {ranks}\n")
        commits.append(project.commit())
    project.call("diff", *commits[:2], "--job", "a", env={"PYTHONPATH": str(project.tree / "src")})
    assert [project.json("show", number)["jobs"][0]["gpus_per_node"] for number in (1, 2)] == [1, 2]
