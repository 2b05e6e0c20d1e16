# The rules are built into the program, as one literal for each section of their file.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS rules.yaml)
file(READ rules.yaml RULES)
string(REPLACE "\n  # ==" ")yaml\",\nR\"yaml(\n  # ==" RULES "${RULES}")
file(CONFIGURE OUTPUT rules.inc CONTENT "R\"yaml(@RULES@)yaml\"\n" @ONLY)

meshci_library(triage
  SOURCES blame.cpp chains.cpp circumstances.cpp clue.cpp clue_list.cpp episode.cpp exits.cpp findings.cpp
          hidden_failure.cpp incidents.cpp oom.cpp prefixes.cpp progress.cpp python_handlers.cpp root_cause.cpp
          roster.cpp rule_file.cpp rules.cpp scanner.cpp set_aside.cpp settings.cpp sieve.cpp signature.cpp skim.cpp
          stall.cpp torchrun.cpp tracebacks.cpp verdict.cpp
  PUBLIC meshci_logs
  PRIVATE fmt::fmt PkgConfig::RE2 PkgConfig::VECTORSCAN PkgConfig::YAML Threads::Threads)
target_include_directories(meshci_triage PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

target_sources(meshci_triage PRIVATE
  flight/blame.cpp flight/document.cpp flight/dump.cpp flight/entry.cpp flight/json.cpp flight/phrases.cpp
  flight/pickle.cpp flight/recorder.cpp flight/waits.cpp)
