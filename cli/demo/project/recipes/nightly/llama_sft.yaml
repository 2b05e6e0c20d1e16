ci:
  recipe_owner: llama-team
  nodes: 2
  time: "00:02:00"
  command: python3 train.py attention --weights-gib 34 --lr 4
