# A whole meshci project. Try:  meshci plan examples/toy   and   meshci run examples/toy
name: toy
format: native

scopes:
  # Needs only Python's standard library.
  nightly:
    recipes: ["recipes/nightly/*.yaml"]
  # Needs PyTorch, with torchrun on PATH:  meshci run examples/toy --scope pytorch
  pytorch:
    recipes: ["recipes/pytorch/*.yaml"]

clusters:
  # Four virtual nodes on this machine. Each takes two ranks, with or without GPUs.
  here: {executor: local, nodes: 4, gpus_per_node: 2, default: true}
