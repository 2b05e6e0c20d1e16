# Blocked on purpose. One node has two ranks, which cannot hold experts spread over four, so it is never given one.
distributed:
  ep_size: 4

ci:
  recipe_owner: moe-team
  nodes: 1
  allow_failure: true
  probe: ep-parity
