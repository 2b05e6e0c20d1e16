# A real PyTorch model under DistributedDataParallel: one torchrun on each of two nodes.
ci:
  recipe_owner: training-team
  nodes: 2
  time: "00:05:00"
  launcher: torchrun
  command: train_mlp.py --steps 20
