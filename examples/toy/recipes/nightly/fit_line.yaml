# The smallest recipe: an owner and a command. It gets one node, and the command runs once for each of its ranks.
# meshci reads the loss curve from what the command prints:  meshci steps last fit_line
ci:
  recipe_owner: training-team
  command: python3 fit_line.py --steps 30
