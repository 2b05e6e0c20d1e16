# These are built into the program.
foreach(file automodel_rules.yaml torchtitan_export.py torchtitan_overrides.py)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} TEXT)
  file(CONFIGURE OUTPUT ${file}.inc CONTENT "R\"text(@TEXT@)text\"\n" @ONLY)
endforeach()

meshci_library(recipes
  SOURCES autodeploy.cpp automodel.cpp automodel_jobs.cpp ci_block.cpp config_checks.cpp cron.cpp declare_nodes.cpp
          expectation_block.cpp experts.cpp fields.cpp first_project.cpp incompatibilities.cpp layers.cpp matrix.cpp
          mesh_block.cpp native.cpp probe_block.cpp project.cpp python_tree.cpp recipe_file.cpp resolution.cpp
          scalar_type.cpp scope.cpp slurm_block.cpp templates.cpp toml.cpp torchrun.cpp torchtitan.cpp
          torchtitan_exports.cpp torchtitan_run.cpp torchtitan_settings.cpp value.cpp value_json.cpp
          vocabulary.cpp yaml.cpp yaml_writer.cpp
  PUBLIC meshci_platform
  PRIVATE date::date-tz fmt::fmt PkgConfig::LIBYAML PkgConfig::RE2 PkgConfig::TOML)
target_include_directories(meshci_recipes PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
