# The example project, with more recipes and more nodes. `meshci demo` gives it a history.
name: toy
format: native

scopes:
  nightly:
    recipes: ["recipes/nightly/*.yaml"]

clusters:
  here: {executor: local, nodes: 8, gpus_per_node: 2, gpu_memory_gib: 80, default: true, pass_env: [DEMO_OUTAGE]}
