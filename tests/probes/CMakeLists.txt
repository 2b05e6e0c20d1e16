meshci_test(probes
  SOURCES decisions_test.cpp model_test.cpp numbers_test.cpp ranks_test.cpp
  LINK meshci_probes_cpu meshci_probes_kl_kernel)

# The CUDA back end again, on a GPU in software. test_cuda.py finds it beside the real one.
if(MESHCI_HAS_CUDA)
  set(kernels ${PROJECT_SOURCE_DIR}/probes/cuda/kl.cu ${PROJECT_SOURCE_DIR}/probes/cuda/rows.cu)
  set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS
    # A GPU faults on a load that is not aligned.
    "-include;tests/probes/simulated_gpu/blocks.h;-Wno-unknown-pragmas;-fsanitize=alignment;-fsanitize-undefined-trap-on-error")
  # It is also the driver, cuBLAS and NCCL, under whichever of their names a test links to it.
  add_library(simulated_gpu SHARED ${kernels}
    simulated_gpu/blocks.cpp simulated_gpu/cublas.cpp simulated_gpu/nccl.cpp simulated_gpu/runtime.cpp)
  # The fortified longjmp refuses to change stacks.
  target_compile_options(simulated_gpu PRIVATE -fno-strict-aliasing -U_FORTIFY_SOURCE)
  target_include_directories(simulated_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${NCCL_INCLUDE_DIR})
  target_link_libraries(simulated_gpu PRIVATE meshci_probes_cpu)

  meshci_cuda_program(simulated-probe-cuda MAIN meshci_probes_cuda_main ON simulated_gpu)
  meshci_cuda_program(simulated-gpu-check MAIN meshci_probes_gpu_check ON simulated_gpu)
  set_target_properties(simulated_gpu simulated-probe-cuda simulated-gpu-check PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${MESHCI_BIN_DIR}/simulated RUNTIME_OUTPUT_DIRECTORY ${MESHCI_BIN_DIR}/simulated)
endif()
