meshci_library(agent
  SOURCES allocation.cpp background.cpp check.cpp cuda_versions.cpp daemon.cpp doing.cpp examine.cpp family.cpp
          flight_recorder.cpp health.cpp infiniband.cpp interpreter.cpp keeper.cpp kernel_log.cpp last_lines.cpp
          launcher.cpp named_pythons.cpp node.cpp nvidia_smi.cpp observer.cpp oom_counter.cpp orders.cpp
          output_stream.cpp own_imports.cpp package_metadata.cpp packages.cpp port.cpp python_stack.cpp sampler.cpp
          seen_pythons.cpp shell_state.cpp shell_text.cpp software.cpp spool_writer.cpp step_lines.cpp
          supervisor.cpp surveyor.cpp
          tool.cpp
  PUBLIC meshci_spool Threads::Threads)

meshci_program(ci-agent SOURCES main.cpp LINK meshci_agent CLI11::CLI11)
if(NOT MESHCI_SANITIZE)
  # Static, so that it runs inside any container. The sanitizers cannot link so.
  target_link_options(ci-agent PRIVATE -static)
endif()
