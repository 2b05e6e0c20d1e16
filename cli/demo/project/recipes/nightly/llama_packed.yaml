ci:
  recipe_owner: llama-team
  nodes: 3
  time: "00:02:00"
  command: python3 train.py attention packing
