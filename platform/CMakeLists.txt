meshci_library(platform
  SOURCES clock.cpp files.cpp git.cpp git_history.cpp gpus.cpp lock.cpp process.cpp process_table.cpp random.cpp
          sift.cpp signals.cpp stop_file.cpp tree.cpp
  PUBLIC meshci_core)
