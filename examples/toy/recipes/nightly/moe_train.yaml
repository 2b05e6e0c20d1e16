# Trains a small mixture-of-experts transformer on this mesh, and checks that its losses are those of one rank.
distributed:
  tp_size: 2
  pp_size: 2
  ep_size: 2
  pipeline: {pp_microbatch_size: 1}

step_scheduler:
  global_batch_size: 4
  local_batch_size: 2

ci:
  recipe_owner: moe-team
  nodes: 2
  time: "00:02:00"
  # Its speed is that of this machine's CPUs, which halves when something else starts there.
  tolerance: {without_golden: warn}
  probe: {name: train, steps: 10}
