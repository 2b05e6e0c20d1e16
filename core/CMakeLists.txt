meshci_library(core
  SOURCES diagnosis.cpp json.cpp mesh.cpp shell.cpp time.cpp
  PUBLIC tl::expected nlohmann_json::nlohmann_json)
