meshci_program(meshci
  SOURCES bisect.cpp changepoints.cpp client.cpp console.cpp demo.cpp diff.cpp drive.cpp flags.cpp golden.cpp
          history.cpp inspect.cpp log_printer.cpp logs.cpp lookup.cpp main.cpp nodes.cpp progress.cpp project.cpp
          prune.cpp quarantine.cpp regression_flags.cpp remote.cpp run.cpp serve.cpp service_flags.cpp triage.cpp
  LINK meshci_demo meshci_server CLI11::CLI11 fmt::fmt)
