meshci_library(driver
  SOURCES accept.cpp attempts.cpp auto_bisect.cpp baseline.cpp bisection_choice.cpp bisection_goal.cpp bisector.cpp
          comparison.cpp conclude.cpp diff.cpp doctor.cpp driver.cpp ending.cpp errands.cpp fix.cpp fleet.cpp
          goldens.cpp hangs.cpp history.cpp incidents.cpp ingest.cpp job_folders.cpp job_setup.cpp morning.cpp
          overtaken.cpp pull_rules.cpp pull_verdict.cpp quarantine.cpp request.cpp retention.cpp retriage.cpp review.cpp
          revision.cpp selection.cpp shifts.cpp todays_recipe.cpp triage.cpp trials.cpp variables.cpp workspace.cpp
  PUBLIC meshci_executors meshci_recipes meshci_scheduler meshci_store meshci_triage Threads::Threads
  PRIVATE fmt::fmt meshci_logs meshci_regression)
