meshci_library(scheduler
  SOURCES mesh_rules.cpp moves.cpp names.cpp outcome.cpp placement.cpp planner.cpp rehearsal.cpp sizing.cpp
  PUBLIC meshci_core
  PRIVATE fmt::fmt)
