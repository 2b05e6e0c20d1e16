recipe: FinetuneRecipeForVLM
model: {_target_: pkg.C, config: {num_experts: 8}}
sizes: &sizes {tp_size: 2, pp_size: 2, ep_size: 4, dp_size: none}
distributed:
  <<: *sizes
  pipeline: {pp_microbatch_size: 1}
step_scheduler: {global_batch_size: 64, local_batch_size: 0x4}
ci:
  time: 1:30:00
  node_multiplier: true
  vllm_deploy: yes
  env_vars: {A: !!str 1, B: "\x7f"}
  nightly: {distributed.cp_size: 2}
  checkpoint_robustness: {process_isolation: true}
  probe: [kl, {name: train, steps: 2}]
