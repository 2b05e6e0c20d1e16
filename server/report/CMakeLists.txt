meshci_library(report
  SOURCES annotations.cpp bisection_text.cpp checkup.cpp curves.cpp diagnosis_text.cpp diff_text.cpp documents.cpp
          fleet.cpp history_text.cpp junit.cpp log_view.cpp markdown.cpp matrix.cpp morning.cpp night_text.cpp
          outline.cpp overview.cpp phrases.cpp pipeline_text.cpp plan_text.cpp pull_comment.cpp ranks.cpp
          service_text.cpp table_changes.cpp text.cpp usage.cpp
  PUBLIC meshci_logs meshci_store meshci_tables
  PRIVATE fmt::fmt)
