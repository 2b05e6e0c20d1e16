meshci_library(executors
  SOURCES local.cpp
  PUBLIC meshci_platform)
