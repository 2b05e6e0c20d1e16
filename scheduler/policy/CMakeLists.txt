meshci_library(scheduler
  SOURCES automodel_rules.cpp bisect.cpp confirmation.cpp excuses.cpp follow.cpp held_time.cpp hosts.cpp
          mesh_rules.cpp moves.cpp names.cpp outcome.cpp placement.cpp planner.cpp rehearsal.cpp routing.cpp
          sizing.cpp stall.cpp standing.cpp starts.cpp thrift.cpp torchtitan_rules.cpp trials.cpp work.cpp
  PUBLIC meshci_core
  PRIVATE fmt::fmt)
