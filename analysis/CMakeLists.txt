meshci_library(changes FOLDERS changes PUBLIC meshci_core PRIVATE Boost::headers fmt::fmt meshci_platform)
file(GLOB change_reader CONFIGURE_DEPENDS changes/python/*.py)
meshci_embed_text(meshci_changes ${change_reader})

meshci_library(regression FOLDERS regression PUBLIC meshci_core PRIVATE fmt::fmt)
meshci_library(tables FOLDERS tables PUBLIC meshci_logs PRIVATE fmt::fmt PkgConfig::RE2)

# The rules are built into the program, as one literal for each section of their file.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS triage/rules/rules.yaml)
file(READ triage/rules/rules.yaml RULES)
string(REPLACE "\n  # ==" ")yaml\",\nR\"yaml(\n  # ==" RULES "${RULES}")
file(CONFIGURE OUTPUT rules.inc CONTENT "R\"yaml(@RULES@)yaml\"\n" @ONLY)

meshci_library(triage FOLDERS triage
  PUBLIC meshci_logs
  PRIVATE fmt::fmt meshci_yaml PkgConfig::RE2 PkgConfig::VECTORSCAN Threads::Threads)
target_include_directories(meshci_triage PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
