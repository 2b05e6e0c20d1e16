meshci_library(core
  SOURCES diagnosis.cpp expectation.cpp json.cpp json_agent.cpp json_history.cpp mesh.cpp pipeline.cpp plan.cpp
          recipe.cpp shell.cpp time.cpp
  PUBLIC tl::expected nlohmann_json::nlohmann_json)
