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
  # Without probe_backend, a machine with an NVIDIA GPU would need a build with the CUDA back end.
  here: {executor: local, nodes: 4, gpus_per_node: 2, probe_backend: cpu, default: true}
