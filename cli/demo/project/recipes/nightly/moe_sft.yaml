ci:
  recipe_owner: moe-team
  nodes: 1
  time: "00:02:00"
  command: python3 train.py attention experts
