"""Jobs across nodes that resolve their own names to 127.0.1.1, as Debian and Ubuntu do."""

from lab import running_lab

SHOW = 'echo "seen: $MASTER_ADDR ${GLOO_SOCKET_IFNAME-none}"'
ALL_REDUCE = """
import torch, torch.distributed as dist
dist.init_process_group("gloo")
total = torch.ones(1)
dist.all_reduce(total)
assert total.item() == 2
dist.destroy_process_group()
"""


def test_probes_and_torchrun_span_such_nodes_and_a_jobs_own_variables_stand(project, torch_path):
    probe = f"{SHOW}; meshci-probe ep-parity"
    (project.tree / "all_reduce.py").write_text(ALL_REDUCE)
    with running_lab(project, network=True, loopback="node01 node02") as lab:
        lab.configure(sbatch_args=["--nodelist=node01,node02"])
        project.recipe("chosen", probe, nodes=2)
        project.recipe("own", probe, nodes=2, env_vars={"MASTER_ADDR": "node01", "GLOO_SOCKET_IFNAME": "mine"})
        project.recipe("torch", "all_reduce.py", nodes=2, nproc_per_node=1, launcher="torchrun")
        jobs = lab.run(env={"PATH": f"{lab.folder}/bin:{torch_path}"})
    assert {name: job["status"] for name, job in jobs.items()} == dict.fromkeys(["chosen", "own", "torch"], "passed")
    for rank in (0, 3):
        assert "seen: 10.77.0.1 eth0" in project.log("chosen", "--rank", rank)
        assert "seen: node01 mine" in project.log("own", "--rank", rank)
