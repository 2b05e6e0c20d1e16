import math
import re
from operator import mul

import pytest
from probe_harness import Result, nested, read_safetensors, write_safetensors

INJECT = ("--inject", "unweighted-down-bias")


def affine(x, weights, bias):
    return [sum(map(mul, x, column), b) for column, b in zip(zip(*weights, strict=True), bias, strict=True)]


def recompute(tensors):
    """The largest error of the dumped output against double precision, and every value before the clamps."""
    error, unclamped = 0.0, []
    columns = (tensors[name] for name in ("hidden", "router_indices", "router_probs", "output"))
    for x, experts, probs, got in zip(*columns, strict=True):
        want = [0.0] * len(x)
        for expert, p in zip(experts, probs, strict=True):
            h = affine(x, tensors["gate_up_proj"][expert], tensors["gate_up_proj_bias"][expert])
            unclamped += h
            pairs = [(min(gate, 7), max(-7, min(up, 7))) for gate, up in zip(h[0::2], h[1::2], strict=True)]
            inner = [gate / (1 + math.exp(-1.702 * gate)) * (up + 1) for gate, up in pairs]
            y = affine(inner, tensors["down_proj"][expert], tensors["down_proj_bias"][expert])
            want = [total + p * value for total, value in zip(want, y, strict=True)]
        assert all(map(math.isfinite, got))
        error = max(error, *(abs(a - b) for a, b in zip(got, want, strict=True)))
    return error, unclamped


@pytest.mark.parametrize("world", [1, 2, 3, 8, 11])
@pytest.mark.parametrize(("dtype", "limit"), [("fp32", 1e-5), ("bf16", 0.1)])
def test_passes_forward_and_backward_on_any_world(launcher, world, dtype, limit):
    doc = launcher.report(world, "ep-parity", "--dtype", dtype)
    assert doc.items() >= {"probe": "ep-parity", "backend": "cpu", "world_size": world, "passed": True}.items()
    assert doc["tolerance"] / 50 < doc["max_err"] <= doc["tolerance"] < limit
    assert doc["grad_tolerance"] / 50 < doc["grad_err"] <= doc["grad_tolerance"] < limit
    assert min(doc["guard_err"], doc["grad_guard_err"]) > 0.5


@pytest.mark.parametrize("fault", [(), INJECT], ids=["sound", "injected"])
def test_double_precision_bears_out_the_dump(launcher, tmp_path, fault):
    dump = tmp_path / "moe.safetensors"
    doc = launcher.report(3, "ep-parity", "--dump", dump, *fault)
    error, unclamped = recompute({name: nested(tensor) for name, tensor in read_safetensors(dump).items()})
    assert error == pytest.approx(doc["max_err"], abs=1e-7)
    assert (error <= doc["tolerance"]) == doc["passed"] == (not fault)
    assert min(max(unclamped[0::2]), max(unclamped[1::2]), -min(unclamped[1::2])) > 7, "a clamp is never reached"


@pytest.mark.parametrize("flags", [(), ("--json",)], ids=["text", "json"])
def test_a_fault_of_every_rank_gives_one_line_and_names_none(launcher, flags):
    first, *others = launcher.run(3, "ep-parity", *INJECT, *flags)
    assert first.status == 1
    assert re.fullmatch(r"meshci-probe ep-parity: FAILED: [^;]*: max_err \S+, tolerance \S+.*\n", first.err)
    assert bool(first.out) == bool(flags)
    assert others == [Result(1, "", "")] * 2


@pytest.mark.parametrize("fault", ["wrong-expert", "bit-flip"])
@pytest.mark.parametrize(("world", "rank", "dtype"), [(2, 0, "fp32"), (2, 1, "bf16"), (5, 3, "fp32"), (5, 0, "bf16")])
def test_a_fault_of_one_rank_names_it(launcher, fault, world, rank, dtype):
    doc = launcher.report(world, "ep-parity", "--dtype", dtype, "--inject", fault, "--inject-rank", rank)
    assert (doc["passed"], doc["ranks_at_fault"]) == (False, [rank])


@pytest.fixture
def dumped(launcher, tmp_path):
    """A sound run's tensors, and a function that has them judged once they are changed."""
    dump = tmp_path / "dump"
    launcher.report(1, "ep-parity", "--dump", dump)
    tensors = read_safetensors(dump)

    def arguments():
        changed = write_safetensors(tmp_path / "changed", **tensors)
        return "ep-parity", "--inputs", changed, "--candidate", changed

    return tensors, arguments


@pytest.mark.parametrize("name", ["hidden", "router_probs", "gate_up_proj", "down_proj_bias"])
def test_a_candidate_with_one_wrong_gradient_fails(launcher, dumped, name):
    tensors, arguments = dumped
    assert launcher.report(1, *arguments())["passed"]
    tensors[f"{name}_grad"][2][-1] += 0.01
    assert f"the gradient of {name} differs" in launcher.report(1, *arguments())["failure"]


def test_a_candidate_may_leave_out_gradients_but_not_be_nan(launcher, dumped):
    tensors, arguments = dumped
    for name in [name for name in tensors if name.endswith("_grad")]:
        del tensors[name]
    doc = launcher.report(2, *arguments())
    assert doc["passed"]
    assert "grad_err" not in doc
    tensors["output"][2][7] = math.nan
    assert launcher.report(1, *arguments()).items() >= {"passed": False, "max_err": "NaN"}.items()


def test_inputs_on_which_the_known_fault_hides_are_vacuous(launcher, dumped):
    tensors, arguments = dumped
    for name in [name for name in tensors if name.startswith(("down_proj", "output"))]:
        tensors[name][2][:] = [0.0] * len(tensors[name][2])
    assert "vacuous" in launcher.report(1, *arguments())["failure"]


@pytest.mark.parametrize(
    ("name", "tensor", "message"),
    [
        ("output", ("F32", [2, 2], [0] * 4), "'output' has shape [2, 2], but"),
        ("hidden", ("F32", [1], [0]), "'hidden' has shape [1], but"),
        ("down_proj", ("F32", [8, 0, 64], []), "must have 3 axes, none of them empty"),
        ("router_indices", ("I64", [130, 2], [8] * 260), "element 0 of 'router_indices' is 8; it must be from 0 to 7"),
        ("router_indices", ("F32", [130, 2], [0] * 260), "it must be I32 or I64"),
    ],
)
def test_tensors_that_do_not_fit_are_bad_input(launcher, dumped, name, tensor, message):
    tensors, arguments = dumped
    tensors[name] = tensor
    assert message in launcher.refusal(*arguments())
