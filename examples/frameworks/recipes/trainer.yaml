# A tiny Llama under Hugging Face's Trainer, on two ranks.
ci:
  format: native
  python: envs/automodel/bin/python
  launcher: torchrun
  command: train_with_trainer.py
  max_steps: 10
