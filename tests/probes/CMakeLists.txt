meshci_test(probes
  SOURCES decisions_test.cpp ranks_test.cpp
  LINK meshci_probes_cpu meshci_probes_report Threads::Threads)
