# A tiny Llama under Lightning, on two ranks.
ci:
  format: native
  python: envs/automodel/bin/python
  launcher: torchrun
  command: train_with_lightning.py
  max_steps: 10
