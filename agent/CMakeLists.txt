meshci_library(agent FOLDERS . EXCEPT main.cpp PUBLIC meshci_spool Threads::Threads PRIVATE Boost::url)

meshci_program(ci-agent SOURCES main.cpp LINK meshci_agent CLI11::CLI11)
if(NOT MESHCI_SANITIZE)
  # Static, so that it runs inside any container. The sanitizers cannot link so.
  target_link_options(ci-agent PRIVATE -static)
endif()
