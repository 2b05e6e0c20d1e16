meshci_library(agent
  SOURCES launcher.cpp node.cpp oom_counter.cpp output_stream.cpp port.cpp spool_writer.cpp supervisor.cpp
  PUBLIC meshci_spool Threads::Threads)

meshci_program(ci-agent SOURCES main.cpp LINK meshci_agent CLI11::CLI11)
if(NOT MESHCI_SANITIZE)
  # Static, so that it runs inside any container. The sanitizers cannot link so.
  target_link_options(ci-agent PRIVATE -static)
endif()
