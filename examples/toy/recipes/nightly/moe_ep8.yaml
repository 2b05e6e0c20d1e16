# There is no ci.nodes. Experts on 8 ranks cannot start on fewer than four nodes of two, so that is what it gets.
distributed:
  ep_size: 8

ci:
  recipe_owner: moe-team
  time: "00:01:00"
  # Sends tokens to their experts across the ranks, and compares the result with one rank's.
  probe: ep-parity
