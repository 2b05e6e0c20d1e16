"""The smallest real jobs that cover each framework's default command and step lines."""

import pytest
from harness import blame


def assert_trained(example, job, steps):
    assert (job["status"], job["findings"]) == ("passed", []), job["diagnosis"]
    curve = example.json("steps", "last", job["name"])["steps"]
    assert [step["step"] for step in curve] == list(steps)
    assert curve[-1]["loss"] < curve[0]["loss"] - 1
    return curve


def test_torchtitan_takes_a_recipes_mesh_and_batch_on_two_nodes(example):
    curve = assert_trained(example, example.run("--job", "titan_moe_ep2")["titan_moe_ep2"], range(1, 5))
    assert all(step["mem"] > 0 and step["tps"] > 0 and step["grad_norm"] > 0 for step in curve)
    log = "\n".join(example.log("titan_moe_ep2"))
    assert "ep=2" in log
    assert "64 tokens per DP rank" in log


def test_a_torchtitan_test_that_resumes_has_a_curve_for_each_run(example):
    curve = assert_trained(example, example.run("--job", "titan_resume")["titan_resume"], [1, 2, 3, 4, 3, 4])
    assert [step["phase"] for step in curve] == [1, 1, 1, 1, 2, 2]
    assert [step["loss"] for step in curve[2:4]] == [step["loss"] for step in curve[4:]]


FAILING = """import os, torch, titan_configs
from torchtitan.trainer import Trainer

def train(self):
    with open(os.environ["TORCH_FR_DUMP_TEMP_FILE"] + os.environ["RANK"], "wb") as dump:  # As NCCL's watchdog does.
        dump.write(torch._C._distributed_c10d._dump_fr_trace())
    raise ValueError("the widget is wrong")

def llama():
    Trainer.train = train
    return titan_configs.llama()
"""


def test_a_failure_of_torchtitan_is_named_as_in_its_log_alone_and_its_dumps_are_kept(example):
    example.write("failing.py", FAILING)
    example.write("recipes/failing.yaml", "module: failing\nconfig: llama\nci: {world_size: 1}")
    example.write("meshci.yaml", (example.tree / "meshci.yaml").read_text().replace("recipes/*", "recipes/failing"))
    job = example.run("--job", "failing")["failing"]
    assert blame(job) == ("code_error", 0)
    example.write("job.log", example.call("logs", "last", "failing").stdout)
    assert example.json("triage", "job.log")["results"][0]["summary"] == job["diagnosis"]["summary"]
    assert [path.name for path in example.state.glob("logs/*/*.dumps/*")] == ["rank_0"]


@pytest.fixture
def without_torchtitan(example):
    """To plan its recipes takes longer than some jobs do."""
    for path in [*example.tree.glob("recipes/titan_*"), example.tree / "titan_tests.py"]:
        path.unlink()


@pytest.mark.usefixtures("without_torchtitan")
def test_automodel_spreads_its_experts_over_two_nodes_of_slurm(example, lab):
    job = lab.run("--cluster", "slurm", "--job", "automodel_moe_ep2")["automodel_moe_ep2"]
    curve = assert_trained(example, job, range(8))
    assert len(job["attempts"][0]["hosts"]) == 2
    assert all(step["mem"] > 0 and step["tps"] > 0 and step["lr"] == 0.01 for step in curve)


@pytest.mark.usefixtures("without_torchtitan")
@pytest.mark.parametrize("name", ["trainer", "lightning"])
def test_steps_without_numbers_are_counted_across_epochs(example, name):
    assert_trained(example, example.run("--job", name)[name], range(1, 11))
