# These stand apart because the static agent needs them, and none of the libraries that the rest does.
meshci_library(spool
  SOURCES mask.cpp spool.cpp
  PUBLIC meshci_platform
  PRIVATE ZLIB::ZLIB)

meshci_library(logs
  SOURCES columns.cpp curve.cpp encoding.cpp figures.cpp golden_text.cpp input.cpp lines.cpp log_file.cpp
          megatron_values.cpp members.cpp probe_results.cpp rank_state.cpp secret_values.cpp steps.cpp text.cpp
  PUBLIC meshci_spool
  PRIVATE fmt::fmt PkgConfig::RE2 PkgConfig::ZSTD ZLIB::ZLIB)
