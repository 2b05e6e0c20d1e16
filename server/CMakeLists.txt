meshci_library(operations FOLDERS operations PUBLIC meshci_changes meshci_driver PRIVATE fmt::fmt PkgConfig::RE2)
meshci_library(report FOLDERS report PUBLIC meshci_history meshci_logs meshci_tables PRIVATE fmt::fmt)
meshci_library(service FOLDERS service
  PUBLIC meshci_operations meshci_report
  PRIVATE CURL::libcurl date::date fmt::fmt OpenSSL::Crypto PkgConfig::RE2)

meshci_library(api FOLDERS api EXCEPT api/print_openapi.cpp
  PUBLIC meshci_service PRIVATE Boost::url fmt::fmt meshci_web PkgConfig::RE2)
add_executable(print_openapi EXCLUDE_FROM_ALL api/print_openapi.cpp)
target_link_libraries(print_openapi PRIVATE meshci_api)
if(MESHCI_SANITIZE STREQUAL "thread" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # The sanitizer cannot see Asio's fences. Its locks order the same accesses, and those it sees.
  set_source_files_properties(api/http.cpp PROPERTIES COMPILE_OPTIONS -Wno-tsan)
endif()
