meshci_library(recipes
  SOURCES automodel.cpp ci_block.cpp fields.cpp layers.cpp mesh_block.cpp native.cpp probe_block.cpp project.cpp
          recipe_file.cpp scope.cpp templates.cpp value.cpp yaml.cpp
  PUBLIC meshci_platform
  PRIVATE fmt::fmt PkgConfig::RE2 PkgConfig::YAML)
