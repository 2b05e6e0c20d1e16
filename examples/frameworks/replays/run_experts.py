"""Runs NeMo Automodel's experts on the inputs of `meshci-probe ep-parity`. Usage: run_experts INPUTS CANDIDATE"""

import sys

import torch
from meshci_probes import MoeInputs, run_experts
from nemo_automodel.components.moe.config import MoEConfig
from nemo_automodel.components.moe.experts import GroupedExperts

NAMES = {"gate_up_proj": "gate_and_up_projs", "down_proj": "down_projs"}


def layer(inputs: MoeInputs) -> torch.Tensor:
    experts, inner, width = inputs.weights["down_proj"].shape
    config = MoEConfig(
        n_routed_experts=experts,
        n_activated_experts=inputs.router_indices.shape[1],
        dim=width,
        moe_inter_dim=inner,
        expert_bias=True,
        expert_activation="quick_geglu",
        # The rest are for the router and for dense layers, which take no part.
        **dict.fromkeys(["n_shared_experts", "n_expert_groups", "n_limited_groups", "inter_dim"], 0),
        **dict.fromkeys(["gate_bias_update_factor", "aux_loss_coeff", "route_scale"], 0.0),
        train_gate=False,
        norm_topk_prob=False,
        score_func="softmax",
    )
    weights = {NAMES.get(name, name): weight for name, weight in inputs.weights.items()}
    every_token = torch.ones(len(inputs.hidden), dtype=torch.bool)
    arguments = inputs.hidden, every_token, inputs.router_probs, inputs.router_indices
    output: torch.Tensor = torch.func.functional_call(GroupedExperts(config), weights, arguments)
    return output


run_experts(layer, sys.argv[1], sys.argv[2])
