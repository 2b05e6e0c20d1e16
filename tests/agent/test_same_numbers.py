"""The package changes nothing in real PyTorch. bench/frameworks.py shows the same of whole frameworks."""

import json

from harness import by_name

JOB = """import json, os, pathlib, torch
from torch._dynamo.utils import counters, guard_failures

@torch._dynamo.disable
def outside(x):
    return x + pathlib.Path("job.py").exists()

def halve(x):
    return x / 2

class Model(torch.nn.Linear):
    def forward(self, x):
        return halve(outside(torch.dropout(super().forward(x), 0.1, True))).square().mean()

torch.manual_seed(1)
model = Model(8, 8)
compiled, losses = torch.compile(model, backend="aot_eager", dynamic=False), []
for step, run in enumerate([model, model, compiled, compiled, compiled]):
    loss = run(torch.randn(4 if step < 4 else 5, 8))
    loss.backward()
    model.weight.data -= model.weight.grad / 10
    losses.append(loss.item().hex())
print(json.dumps({
    "losses": losses, "frames": counters["frames"]["total"], "graphs": counters["stats"]["unique_graphs"],
    "breaks": sum(counters["graph_break"].values()), "recompiles": sum(map(len, guard_failures.values())),
    "cuda": torch.cuda.is_initialized(),
}))

# Only what needs a GPU is replaced. The real reset then fails, but the peak has been read before it.
peak = 3 << 30
torch.cuda._initialized = True
torch._C._cuda_getDeviceCount = lambda: 1
torch._C._cuda_memoryStats = lambda _: {"allocated_bytes": {"all": {"peak": peak}}}
assert torch.cuda.max_memory_allocated(0) == peak
try:
    torch.cuda.reset_peak_memory_stats(0)
except RuntimeError:
    peak = 0
torch.cuda._initialized = False
"""


def test_losses_and_compiled_graphs_are_the_same_with_the_record_and_a_reset_hides_no_peak(project, torch_path):
    project.configure(gpus_per_node=1)
    project.write("job.py", JOB)
    for name, record in (("on", True), ("off", False)):
        project.recipe(name, "python3 job.py", record=record)
    assert [job["status"] for job in project.run(env={"PATH": torch_path}).values()] == ["passed"] * 2
    (on,), (off,) = ([json.loads(line) for line in project.log(name) if line.startswith("{")] for name in ("on", "off"))
    assert on == off
    assert len(set(on["losses"])) == 5
    assert min(on["graphs"], on["breaks"], on["recompiles"]) > 0
    assert by_name(project.json("show", "last"))["on"]["usage"]["peak_allocated_gib"] == 3
