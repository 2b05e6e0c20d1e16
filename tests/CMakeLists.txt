find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/probes/CMakeLists.txt)
  add_subdirectory(probes)
endif()
