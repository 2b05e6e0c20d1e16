# torchtitan's debug Llama on two ranks: with FSDP, and with tensor parallelism.
module: titan_configs
config: llama
ci:
  world_size: 2
  max_steps: 6
  matrix:
    parallelism.tensor_parallel_degree: [1, 2]
