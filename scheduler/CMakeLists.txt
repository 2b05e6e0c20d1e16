meshci_library(policy FOLDERS policy PUBLIC meshci_core PRIVATE fmt::fmt)
meshci_library(executors FOLDERS executors PUBLIC meshci_platform PRIVATE fmt::fmt)
meshci_library(driver FOLDERS driver workspace
  PUBLIC meshci_executors meshci_history meshci_policy meshci_recipes Threads::Threads
  PRIVATE fmt::fmt)
