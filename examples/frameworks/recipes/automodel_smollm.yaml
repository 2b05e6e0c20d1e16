# NeMo Automodel fine-tunes a pretrained model, whose weights are tied, with FSDP.
recipe: TrainFinetuneRecipeForNextTokenPrediction
seed: 1
dist_env: {backend: nccl, timeout_minutes: 5}
distributed:
  strategy: fsdp2
  # Most CPUs multiply bf16 ten times as slowly.
  mp_policy: {_target_: torch.distributed.fsdp.MixedPrecisionPolicy, param_dtype: float32}
step_scheduler: {global_batch_size: 4, local_batch_size: 2, num_epochs: 1, max_steps: 4}
model:
  _target_: nemo_automodel.NeMoAutoModelForCausalLM.from_pretrained
  pretrained_model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
  torch_dtype: float32
  attn_implementation: sdpa
  use_liger_kernel: false
checkpoint: {enabled: false, checkpoint_dir: "${MESHCI_OUTPUT_DIR}"}
loss_fn: {_target_: nemo_automodel.components.loss.masked_ce.MaskedCrossEntropy}
dataset:
  _target_: nemo_automodel.components.datasets.llm.column_mapped_text_instruction_dataset.ColumnMappedTextInstructionDataset
  path_or_dataset_id: data/products.jsonl
  column_mapping: {question: question, answer: answer}
dataloader:
  _target_: torchdata.stateful_dataloader.StatefulDataLoader
  collate_fn: nemo_automodel.components.datasets.utils.default_collater
optimizer: {_target_: torch.optim.SGD, lr: 1.0e-2}
ci:
  format: automodel
  python: envs/automodel/bin/python
  nodes: 1
