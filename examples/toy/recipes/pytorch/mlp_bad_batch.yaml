# Fails on purpose. Rank 3 raises at step 6, and the other three then fail too, having lost their connection to it.
# The report names rank 3 and its KeyError.
ci:
  recipe_owner: data-team
  nodes: 2
  time: "00:05:00"
  allow_failure: true
  launcher: torchrun
  command: train_mlp.py --steps 20 --bad-batch-rank 3
