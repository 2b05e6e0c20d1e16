meshci_library(report
  SOURCES documents.cpp log_view.cpp pipeline_text.cpp plan_text.cpp text.cpp
  PUBLIC meshci_logs meshci_store
  PRIVATE fmt::fmt)
