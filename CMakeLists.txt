cmake_minimum_required(VERSION 3.25)
project(meshci VERSION 0.1.0 LANGUAGES CXX)

option(MESHCI_TESTS "Build the tests" ON)
option(MESHCI_DASHBOARD "Build the dashboard, which takes Node.js and npm" ON)
option(MESHCI_WERROR "Treat compiler warnings as errors" OFF)
option(MESHCI_PROBE_CORE_ONLY "Build only what scripts/gpu-check needs, which takes no library but CUDA's" OFF)
set(MESHCI_SANITIZE "" CACHE STRING "The value of -fsanitize=, or empty for none")
set(MESHCI_BIN_DIR "${PROJECT_BINARY_DIR}/bin" CACHE PATH "Where the programs go")

include(scripts/cmake/toolchain.cmake)
include(scripts/cmake/targets.cmake)
include(scripts/cmake/cuda.cmake)
if(MESHCI_PROBE_CORE_ONLY)
  add_subdirectory(probes)
  return()
endif()
include(scripts/cmake/dependencies.cmake)

foreach(folder common recipes analysis agent web store scheduler server cli probes)
  add_subdirectory(${folder})
endforeach()

include(scripts/cmake/install.cmake)

if(MESHCI_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
