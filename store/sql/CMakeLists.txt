meshci_library(store
  SOURCES ageing.cpp attempts.cpp attendance.cpp backup.cpp bisections.cpp copies.cpp database.cpp diagnoses.cpp
          duties.cpp history.cpp listings.cpp observations.cpp outbox.cpp overview.cpp pipelines.cpp position.cpp
          privacy.cpp probe_results.cpp quarantines.cpp retention.cpp runs.cpp schema.cpp series.cpp
          spare_statements.cpp state_dir.cpp timeline.cpp tokens.cpp watch.cpp
  PUBLIC meshci_platform
  PRIVATE fmt::fmt SQLite::SQLite3)
