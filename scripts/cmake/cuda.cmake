# Sets MESHCI_HAS_CUDA if nvcc 12 or later, cuBLAS and NCCL are here.
#
# nvcc is run as a plain command: CMake's CUDA language cannot ask it for C++20 before 3.25.2, and Debian 12 has 3.25.1.

set(MESHCI_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO for wherever that can be done")

# NCCL_ROOT is searched first, then the toolkit, then the nvidia.nccl Python package, which has no libnccl.so link.
function(meshci_find_nccl)
  execute_process(COMMAND python3 -c "import nvidia.nccl; print(list(nvidia.nccl.__path__)[0])"
    OUTPUT_VARIABLE package OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(roots ${NCCL_ROOT} $ENV{NCCL_ROOT} ${CUDAToolkit_BIN_DIR}/.. ${package})
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${roots} PATH_SUFFIXES include)
  # The library that goes with that header.
  find_library(NCCL_LIBRARY NAMES nccl libnccl.so.2 NAMES_PER_DIR HINTS ${NCCL_INCLUDE_DIR}/.. PATH_SUFFIXES lib lib64)
endfunction()

# Sets `lack` to why the back end cannot be built, or else MESHCI_NVCC to the command that compiles it.
macro(meshci_find_cuda)
  # For a project that requires 3.25, CMake 3.25.1 deprecates nvToolsExt, and stops where the toolkit no longer has it.
  set(required ${CMAKE_MINIMUM_REQUIRED_VERSION})
  set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24)
  find_package(CUDAToolkit 12 QUIET)
  set(CMAKE_MINIMUM_REQUIRED_VERSION ${required})
  if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
    set(lack "there is no nvcc 12 or later")
  elseif(NOT TARGET CUDA::cublas)
    set(lack "the CUDA toolkit has no cuBLAS")
  else()
    meshci_find_nccl()
    execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code OUTPUT_VARIABLE known)
    string(REGEX MATCHALL "sm_(80|90|100)\n" known "${known}\n")
    string(REGEX MATCHALL "[0-9]+" architectures "${known}")
    list(SORT architectures COMPARE NATURAL)
    set(MESHCI_NVCC ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${CMAKE_CXX_COMPILER} -std=c++20)
    foreach(architecture ${architectures})
      list(APPEND MESHCI_NVCC -gencode arch=compute_${architecture},code=sm_${architecture})
      set(newest ${architecture})
    endforeach()
    # PTX too, which the driver compiles for a later GPU.
    list(APPEND MESHCI_NVCC -gencode arch=compute_${newest},code=compute_${newest})

    # Each nvcc refuses host compilers that are newer than it is.
    execute_process(COMMAND ${MESHCI_NVCC} -x cu -M /dev/null RESULT_VARIABLE refused OUTPUT_QUIET ERROR_VARIABLE why)
    if(NOT NCCL_INCLUDE_DIR OR NOT NCCL_LIBRARY)
      set(lack "there is no NCCL; set NCCL_ROOT")
    elseif(refused)
      set(lack "nvcc does not work with ${CMAKE_CXX_COMPILER}: ${why}")
    endif()
  endif()
endmacro()

set(lack "")
if(NOT MESHCI_CUDA)
  set(lack "MESHCI_CUDA is off")
elseif(MESHCI_SANITIZE)
  set(lack "CUDA does not run under the sanitizers")
else()
  meshci_find_cuda()
endif()

set(MESHCI_HAS_CUDA OFF)
if(NOT lack)
  set(MESHCI_HAS_CUDA ON)
  string(REPLACE ";" ", sm_" architectures "${architectures}")
  message(STATUS "The CUDA back end is built for sm_${architectures}, with ${NCCL_LIBRARY}")
elseif(MESHCI_CUDA AND NOT MESHCI_CUDA STREQUAL "AUTO")
  message(FATAL_ERROR "The CUDA back end cannot be built: ${lack}")
else()
  message(STATUS "The CUDA back end is left out: ${lack}")
  file(REMOVE ${MESHCI_BIN_DIR}/meshci-probe-cuda)
endif()

# meshci_cuda_objects(variable file.cu...) compiles the files, and lists their objects in the variable.
function(meshci_cuda_objects variable)
  foreach(source ${ARGN})
    cmake_path(GET source STEM stem)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cu.o)
    # Results below 1e-38 are of no use to any probe, and keeping them makes each exp several instructions longer.
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d COMMAND_EXPAND_LISTS VERBATIM
      COMMAND ${MESHCI_NVCC} -O3 -lineinfo --ftz=true -Xcompiler -fPIC "$<$<BOOL:${MESHCI_WERROR}>:-Werror;all-warnings>"
              -I${PROJECT_SOURCE_DIR} -MD -MF ${object}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object})
    list(APPEND objects_made ${object})
  endforeach()
  set(${variable} ${objects_made} PARENT_SCOPE)
endfunction()

# meshci_cuda_program(name MAIN library ON library) links a program. The first library has its `main`, and the second the
# kernels and the CUDA runtime.
function(meshci_cuda_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MAIN;ON" "")
  meshci_program(${name} SOURCES $<TARGET_OBJECTS:${arg_MAIN}> LINK ${arg_MAIN} ${arg_ON})
endfunction()

# meshci_find_glibc(variable) lists glibc's loader and libraries, relative to the root. Before 2.34 the last five held
# parts of libc, and those of an older system do not work with this one's.
function(meshci_find_glibc variable)
  foreach(name ld-linux-x86-64.so.2 ld-linux-aarch64.so.1 libc.so.6 libm.so.6
               libdl.so.2 libpthread.so.0 libresolv.so.2 librt.so.1 libutil.so.1)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${name}
      OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
    # The compiler repeats a name that it cannot find, as it does that of the other processor's loader.
    if(path MATCHES "^/(.+)")
      list(APPEND found ${CMAKE_MATCH_1})
    endif()
  endforeach()
  set(${variable} ${found} PARENT_SCOPE)
endfunction()
