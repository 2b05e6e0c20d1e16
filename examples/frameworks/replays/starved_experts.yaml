# Few tokens for four experts, each on a rank of its own, so that now and then one gets none.
recipe: TrainFinetuneRecipeForNextTokenPrediction
seed: 1
dist_env: {backend: nccl, timeout_minutes: 5}
distributed: {strategy: fsdp2, ep_size: 4}
step_scheduler: {global_batch_size: 4, local_batch_size: 1, num_epochs: 1, max_steps: 8}
model:
  _target_: nemo_automodel.NeMoAutoModelForCausalLM.from_config
  config:
    _target_: transformers.Qwen3MoeConfig
    architectures: [Qwen3MoeForCausalLM]
    vocab_size: 256
    hidden_size: 64
    intermediate_size: 128
    moe_intermediate_size: 32
    num_hidden_layers: 2
    num_attention_heads: 4
    num_key_value_heads: 2
    num_experts: 4
    num_experts_per_tok: 1
  backend:
    _target_: nemo_automodel.components.models.common.BackendConfig
    attn: sdpa
    linear: torch
    rms_norm: torch
    experts: torch
    dispatcher: torch
checkpoint: {enabled: false, checkpoint_dir: "${MESHCI_OUTPUT_DIR}"}
loss_fn: {_target_: nemo_automodel.components.loss.masked_ce.MaskedCrossEntropy}
dataset:
  _target_: nemo_automodel.components.datasets.llm.mock_iterable_dataset.MockIterableDataset
  vocab_size: 256
  seq_len: 3
  batch_size: 1
dataloader: {_target_: torch.utils.data.DataLoader, batch_size: null}
optimizer: {_target_: torch.optim.AdamW, lr: 1.0e-2}
ci:
  format: automodel
  nodes: 2
  stall_timeout: "00:00:20"
