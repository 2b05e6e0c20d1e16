meshci_library(store FOLDERS sql PUBLIC meshci_platform PRIVATE fmt::fmt meshci_logs SQLite::SQLite3)
meshci_library(history FOLDERS history PUBLIC meshci_regression meshci_store meshci_triage PRIVATE fmt::fmt meshci_recipes)
