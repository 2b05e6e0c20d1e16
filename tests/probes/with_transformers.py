"""Writes what transformers' own models compute, sound and with each real fault. Usage: with_transformers.py FOLDER"""

import copy
import sys
from pathlib import Path

import torch
from meshci_probes import run_experts, save_logits
from transformers import GptOssConfig, GptOssForCausalLM, LlamaConfig, LlamaForCausalLM

folder = Path(sys.argv[1])
torch.manual_seed(0)

sizes = {"vocab_size": 256, "hidden_size": 64, "num_attention_heads": 2, "num_key_value_heads": 1}
gpt_oss = GptOssForCausalLM(
    GptOssConfig(**sizes, num_hidden_layers=1, intermediate_size=48, num_local_experts=8, num_experts_per_tok=2)
)


def sound(inputs, **changes):
    arguments = inputs.hidden, inputs.router_indices, inputs.router_probs
    return torch.func.functional_call(gpt_oss.model.layers[0].mlp.experts, inputs.weights | changes, arguments)


def unweighted(inputs):
    bias = inputs.weights["down_proj_bias"]
    return sound(inputs, down_proj_bias=torch.zeros_like(bias)) + bias[inputs.router_indices].sum(1)


for layer in (sound, unweighted):
    for dtype in ("float32", "bfloat16"):
        run_experts(layer, folder / "inputs", folder / f"{layer.__name__}-{dtype}", dtype=getattr(torch, dtype))

rope = {"rope_type": "llama3", "rope_theta": 5e5, "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
llama = LlamaForCausalLM(
    LlamaConfig(
        **sizes,
        num_hidden_layers=2,
        intermediate_size=128,
        max_position_embeddings=131072,
        rope_parameters=rope | {"original_max_position_embeddings": 8192},
        # At the default, attention is so even that positions hardly matter.
        initializer_range=0.15,
    )
).eval()
tokens = torch.randint(256, (2, 1024))

llama.save_pretrained(folder / "llama")
# Other code for attention, so that there are roundings to tolerate.
reloaded = LlamaForCausalLM.from_pretrained(folder / "llama", attn_implementation="eager")
rounded = copy.deepcopy(llama)
rounded.model.rotary_emb.inv_freq = rounded.model.rotary_emb.inv_freq.bfloat16()
with torch.no_grad():
    for name, model in (("reference", llama), ("reloaded", reloaded), ("rounded", rounded)):
        save_logits(folder / name, model(tokens).logits)
