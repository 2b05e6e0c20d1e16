meshci_library(executors
  SOURCES batch_job.cpp claim.cpp confined.cpp local.cpp own_tree.cpp partitions.cpp slurm.cpp slurm_text.cpp
  PUBLIC meshci_platform
  PRIVATE fmt::fmt)
