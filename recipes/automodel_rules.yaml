# Settings that NeMo Automodel refuses or ignores, in the form of a project file's `rules`.
rules:
  - &both_strategies
    code: sections_conflict
    stages: ["diffusion_*"]
    when: {ddp: {set: true}, fsdp: {set: true}}
    message: the sections fsdp and ddp exclude each other
    fix: remove one of them
  # Only the diffusion recipe is known to refuse them.
  - {<<: *both_strategies, stages: [], severity: warning}

  - code: unread_key
    severity: warning
    when: {moe_config: {set: true}}
    message: moe_config is not read at the top level
    fix: move its settings to distributed.moe
  - code: unread_key
    severity: warning
    when: {parallelizer: {set: true}}
    message: parallelizer is no longer read
    fix: move its settings to distributed, and remove it
  - code: unread_key
    severity: warning
    when: {autopipeline: {set: true}}
    message: autopipeline is no longer read
    fix: move its settings to distributed.pipeline, and remove it

  - &flex_on_thd
    severity: warning
    when: {model.backend.attn: flex, packed_sequence.packed_sequence_size: {above: 0}}
    unless: {packed_sequence.packing_strategy: neat}
    message: flex attention cannot take packed THD sequences
    fix: set model.backend.attn to te, or turn packing off
  - <<: *flex_on_thd
    when: {model.backend.attn: flex, dataloader.collate_fn: {matches: "*thd*"}}
