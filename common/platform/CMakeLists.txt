# This is built into the program.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS import_guard.py)
file(READ import_guard.py TEXT)
file(CONFIGURE OUTPUT import_guard.py.inc CONTENT "R\"text(@TEXT@)text\"\n" @ONLY)

meshci_library(platform
  SOURCES clock.cpp files.cpp git.cpp git_history.cpp gpus.cpp import_guard.cpp installations.cpp lock.cpp origin.cpp
          process.cpp process_table.cpp random.cpp reach.cpp sandbox.cpp sift.cpp signals.cpp stop_file.cpp tree.cpp
  PUBLIC meshci_core)
target_include_directories(meshci_platform PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
