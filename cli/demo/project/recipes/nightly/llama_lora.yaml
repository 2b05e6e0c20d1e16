ci:
  recipe_owner: llama-team
  nodes: 1
  time: "00:02:00"
  command: python3 train.py attention adapter --weights-gib 18
