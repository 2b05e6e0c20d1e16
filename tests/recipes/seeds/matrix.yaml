job: {config_file: examples/a.toml}
ci:
  command: |
    true
  matrix:
    world_size: [2, 12]
    mode: {a: {x.y: 1}, b: null}
    exclude: [{mode: a, world_size: [2]}]
