# The CUDA back end is a module that takes a copy of what it uses of the core.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
find_package(Threads REQUIRED)

# The core needs only the standard library and POSIX, so that it builds on a bare GPU machine.
meshci_library(probes FOLDERS checks device model ranks PUBLIC Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(device/cuda_module.cpp PROPERTIES COMPILE_DEFINITIONS MESHCI_VERSION="${PROJECT_VERSION}")

meshci_library(probes_kl_kernel SOURCES gpu_check/kl_kernel.cpp PUBLIC meshci_probes)
meshci_program(meshci-gpu-check SOURCES gpu_check/main.cpp LINK meshci_probes_kl_kernel)

if(MESHCI_HAS_CUDA)
  meshci_library(probes_cuda_host SOURCES cuda/cuda_backend.cpp cuda/nccl_group.cpp PUBLIC meshci_probes)
  target_include_directories(meshci_probes_cuda_host SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${NCCL_INCLUDE_DIR})
  target_compile_definitions(meshci_probes_cuda_host PRIVATE MESHCI_VERSION="${PROJECT_VERSION}")

  meshci_cuda_objects(objects cuda/kl.cu cuda/rows.cu)
  meshci_cuda_module(meshci_probe_cuda ${MESHCI_BIN_DIR} ${objects})
  target_link_libraries(meshci_probe_cuda PRIVATE CUDA::cudart_static CUDA::cublas ${NCCL_LIBRARY})
endif()

if(MESHCI_PROBE_CORE_ONLY)
  return()
endif()

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(Gloo REQUIRED)

meshci_library(probes_cpu FOLDERS cpu PUBLIC meshci_probes PRIVATE Eigen3::Eigen gloo)
# In every preset: unoptimised, the arithmetic is a hundred times slower. The other two flags let loops vectorise, and
# unlike -ffast-math they keep NaN and infinity.
set(level -O3)
if(MESHCI_SANITIZE)
  set(level -O1)
endif()
target_compile_options(meshci_probes_cpu PRIVATE ${level} -fopenmp-simd -fno-trapping-math)

meshci_program(meshci-probe FOLDERS program
  LINK meshci_probes_cpu meshci_yaml CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
