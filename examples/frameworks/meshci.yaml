# A nightly of four real frameworks. Run it with scripts/demo-frameworks, which installs them and links them as envs/.
name: frameworks
format: torchtitan  # A recipe for another one says so.
link: [envs]

scopes:
  nightly:
    recipes: [recipes/*.yaml, titan_tests.py]
    trials: {passes: 2}
    ci: &ci
      python: envs/torchtitan/bin/python
      env_vars: {PYTHONPATH: without_gpu}
      # Jobs that share a few cores are too uneven for these.
      tolerance: {throughput: off, memory: 25%}
  # The jobs of docs/tutorial.md.
  replays:
    recipes: [replays/*.yaml]
    ci: {<<: *ci, python: envs/automodel/bin/python}

clusters:
  here: &cluster
    executor: local
    default: true
    nodes: 2
    gpus_per_node: 2
    pass_env: [HF_*, SSL_CERT_FILE]
  # scripts/demo-frameworks --cluster slurm, for Slurm on this one machine, such as tests/slurm-lab.
  slurm: {<<: *cluster, executor: slurm, default: false}
