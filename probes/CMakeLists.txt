# The simulated GPU is a shared library that takes a copy of what it uses of these.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
find_package(Threads REQUIRED)

# The core needs only the standard library and POSIX, so that it builds on a bare GPU machine.
meshci_library(probes FOLDERS checks device model ranks PUBLIC Threads::Threads)
meshci_library(probes_kl_kernel SOURCES gpu_check/kl_kernel.cpp PUBLIC meshci_probes)

if(MESHCI_HAS_CUDA)
  meshci_library(probes_cuda FOLDERS cuda PUBLIC meshci_probes PRIVATE ${CMAKE_DL_LIBS})
  target_include_directories(meshci_probes_cuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${NCCL_INCLUDE_DIR})
  # Where it looks last for cuBLAS and NCCL.
  target_compile_definitions(meshci_probes_cuda PRIVATE
    MESHCI_CUDA_FOLDERS="$<TARGET_FILE_DIR:CUDA::cublas>:$<PATH:GET_PARENT_PATH,${NCCL_LIBRARY}>")

  meshci_cuda_objects(objects cuda/kl.cu cuda/rows.cu)
  meshci_library(probes_kernels SOURCES ${objects} PUBLIC CUDA::cudart_static)
  set_target_properties(meshci_probes_kernels PROPERTIES LINKER_LANGUAGE CXX)
  # A program with these needs no shared library but glibc.
  target_link_options(meshci_probes_kernels INTERFACE -static-libstdc++ -static-libgcc)

  meshci_library(probes_gpu_check SOURCES gpu_check/main.cpp PUBLIC meshci_probes_kl_kernel meshci_probes_cuda)
  meshci_cuda_program(meshci-gpu-check MAIN meshci_probes_gpu_check ON meshci_probes_kernels)
endif()

if(MESHCI_PROBE_CORE_ONLY)
  return()
endif()

find_package(Eigen3 3.4 REQUIRED NO_MODULE)

meshci_library(probes_cpu FOLDERS cpu PUBLIC meshci_probes PRIVATE Eigen3::Eigen)
# In every preset: unoptimised, the arithmetic is a hundred times slower. The other two flags let loops vectorise, and
# unlike -ffast-math they keep NaN and infinity.
set(level -O3)
if(MESHCI_SANITIZE)
  set(level -O1)
endif()
target_compile_options(meshci_probes_cpu PRIVATE ${level} -fopenmp-simd -fno-trapping-math)

# meshci_yaml and meshci_encoding would bring their shared libraries along, so they are linked as plain files.
set(archives ${LIBYAML_STATIC_LIBRARIES} ${RE2_STATIC_LIBRARIES} icuuc)
list(FILTER archives EXCLUDE REGEX "^(pthread|m|dl|rt)$")
list(TRANSFORM archives REPLACE "(.+)" "-l:lib\\1.a")
set(starting program/main.cpp program/cuda_program.cpp program/nvidia_gpus.cpp)
meshci_library(probes_program FOLDERS program EXCEPT ${starting} program/cuda_main.cpp program/icu_data.cpp
  PUBLIC meshci_probes meshci_platform
  PRIVATE $<TARGET_FILE:meshci_yaml> $<TARGET_FILE:meshci_encoding> ${archives} meshci_probes_icu_data
          meshci_platform CLI11::CLI11 fmt::fmt-header-only)
meshci_library(probes_icu_data SOURCES program/icu_data.cpp)
add_dependencies(meshci_probes_program meshci_yaml)
target_compile_definitions(meshci_probes_program PRIVATE MESHCI_VERSION="${PROJECT_VERSION}")

meshci_program(meshci-probe SOURCES ${starting} LINK meshci_probes_program meshci_probes_cpu)
if(NOT MESHCI_SANITIZE)
  # Static, so that it runs inside any container. The sanitizers cannot link so.
  target_link_options(meshci-probe PRIVATE -static)
endif()

set(glibc "")
if(MESHCI_HAS_CUDA)
  meshci_library(probes_cuda_main SOURCES program/cuda_main.cpp PUBLIC meshci_probes_program meshci_probes_cuda)
  meshci_cuda_program(meshci-probe-cuda MAIN meshci_probes_cuda_main ON meshci_probes_kernels)
  meshci_find_glibc(glibc)
endif()
meshci_embed(meshci-probe glibc ROOT / FILES ${glibc})
