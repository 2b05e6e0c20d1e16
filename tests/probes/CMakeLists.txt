meshci_test(probes
  SOURCES decisions_test.cpp model_test.cpp numbers_test.cpp ranks_test.cpp
  LINK meshci_probes_cpu meshci_probes_kl_kernel)

# The CUDA back end again, on a GPU in software. test_cuda.py finds it beside the real one.
if(MESHCI_HAS_CUDA)
  set(kernels ${PROJECT_SOURCE_DIR}/probes/cuda/kl.cu ${PROJECT_SOURCE_DIR}/probes/cuda/rows.cu)
  set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS
    # A GPU faults on a load that is not aligned.
    "-include;tests/probes/simulated_gpu/blocks.h;-Wno-unknown-pragmas;-fsanitize=alignment;-fsanitize-undefined-trap-on-error")
  meshci_cuda_module(meshci_probe_simulated ${MESHCI_BIN_DIR}/simulated ${kernels}
    simulated_gpu/blocks.cpp simulated_gpu/cublas.cpp simulated_gpu/nccl.cpp simulated_gpu/runtime.cpp)
  # The fortified longjmp refuses to change stacks.
  target_compile_options(meshci_probe_simulated PRIVATE -fno-strict-aliasing -U_FORTIFY_SOURCE)
  target_link_libraries(meshci_probe_simulated PRIVATE meshci_probes_cpu)
endif()
