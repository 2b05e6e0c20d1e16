meshci_library(server
  SOURCES call.cpp commits.cpp dashboard_routes.cpp history_routes.cpp http.cpp job_documents.cpp log_reader.cpp log_routes.cpp
          metrics.cpp one_file.cpp openapi.cpp operation_routes.cpp pipeline_routes.cpp responses.cpp router.cpp
          session.cpp shelf.cpp start_routes.cpp triage_routes.cpp values.cpp
  PUBLIC meshci_service
  PRIVATE Boost::url fmt::fmt meshci_web PkgConfig::RE2)
if(MESHCI_SANITIZE STREQUAL "thread" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # The sanitizer cannot see Asio's fences. Its locks order the same accesses, and those it sees.
  set_source_files_properties(http.cpp PROPERTIES COMPILE_OPTIONS -Wno-tsan)
endif()
