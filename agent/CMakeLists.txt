meshci_library(agent FOLDERS . EXCEPT main.cpp PUBLIC meshci_spool Threads::Threads PRIVATE Boost::url)

set(python ${CMAKE_CURRENT_SOURCE_DIR}/python)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${python} ${python}/meshci_hook/*.py)
meshci_embed(meshci_agent hook_package ROOT ${python} FILES sitecustomize.py ${modules})

meshci_program(ci-agent SOURCES main.cpp LINK meshci_agent CLI11::CLI11)
if(NOT MESHCI_SANITIZE)
  # Static, so that it runs inside any container. The sanitizers cannot link so.
  target_link_options(ci-agent PRIVATE -static)
endif()
