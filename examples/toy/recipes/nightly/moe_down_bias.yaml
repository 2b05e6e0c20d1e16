# Fails on purpose. It plants a fault that once reached a real framework: each expert's down bias is added without its
# routing weight. Nothing crashes, and every number is wrong.
distributed:
  ep_size: 2

ci:
  recipe_owner: moe-team
  time: "00:01:00"
  allow_failure: true
  probe: {name: ep-parity, inject: unweighted-down-bias}
