meshci_library(regression
  SOURCES finite.cpp
  PUBLIC meshci_core
  PRIVATE fmt::fmt)
