- id: meshci-plan
  name: meshci plan
  description: Checks that the jobs which this commit touches can start. Needs meshci on PATH.
  entry: meshci plan --changed-since HEAD
  language: system
  pass_filenames: false
  # A deleted module can break a recipe too, and pre-commit counts no deletion as a changed file.
  always_run: true
