"""Loads a pretrained model through NeMo Automodel, and checks that its weights are tied and that it knows a word."""

import torch
from nemo_automodel import NeMoAutoModelForCausalLM
from transformers import AutoTokenizer

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"

torch.distributed.init_process_group("nccl")
model = NeMoAutoModelForCausalLM.from_pretrained(
    NAME, force_hf=True, attn_implementation="sdpa", use_liger_kernel=False, torch_dtype=torch.float32
)
assert model.lm_head.weight is model.model.embed_tokens.weight
tokenizer = AutoTokenizer.from_pretrained(NAME)
logits = model(**tokenizer("The capital of France is", return_tensors="pt").to(model.device)).logits
assert tokenizer.decode(logits[0, -1].argmax()) == " Paris"
torch.distributed.destroy_process_group()
