ci:
  recipe_owner: qwen-team
  nodes: 2
  time: "00:02:00"
  command: python3 train.py attention context --weights-gib 33
