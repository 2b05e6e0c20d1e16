# torchtitan's debug DeepSeek-V3, with half of the experts on each of two nodes.
module: titan_configs
config: moe
ci:
  nodes: 2
  nproc_per_node: 1
  ep_size: 2
  local_batch_size: 1
  max_steps: 4
