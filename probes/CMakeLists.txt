find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(Gloo REQUIRED)

# The core needs only the standard library and POSIX, so that it builds on a bare GPU machine.
meshci_library(probes
  SOURCES ep_parity.cpp expert_parallel.cpp launch.cpp moe_case.cpp moe_reference.cpp routing.cpp safetensors.cpp
          socket.cpp tcp_store.cpp verdict.cpp)

meshci_library(probes_cpu
  SOURCES cpu/cpu_backend.cpp cpu/gloo_group.cpp
  PUBLIC meshci_probes
  PRIVATE Eigen3::Eigen gloo Threads::Threads)

meshci_library(probes_report
  SOURCES program/report.cpp
  PUBLIC meshci_probes
  PRIVATE fmt::fmt)

meshci_program(meshci-probe
  SOURCES program/arguments.cpp program/main.cpp
  LINK meshci_probes_cpu meshci_probes_report CLI11::CLI11)
