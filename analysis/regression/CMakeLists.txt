meshci_library(regression
  SOURCES baseline.cpp changes.cpp contrast.cpp curves.cpp finite.cpp flaky.cpp golden.cpp headroom.cpp levels.cpp
          metrics.cpp noise.cpp phases.cpp series/drift.cpp series/noise.cpp series/pieces.cpp series/quantum.cpp
          series/stairs.cpp series/steps.cpp series/weights.cpp shifts.cpp tolerance.cpp
  PUBLIC meshci_core
  PRIVATE fmt::fmt)
