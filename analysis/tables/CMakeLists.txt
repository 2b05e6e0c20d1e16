meshci_library(tables
  SOURCES cell_number.cpp cell_time.cpp csv.cpp table.cpp table_columns.cpp table_layout.cpp table_order.cpp
  PUBLIC meshci_logs
  PRIVATE fmt::fmt PkgConfig::RE2)
