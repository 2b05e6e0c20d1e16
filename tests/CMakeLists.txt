find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# The tests of whole programs are the test_*.py files beside these; pytest runs them.
meshci_test(core SOURCES core/core_test.cpp LINK meshci_core)
meshci_test(platform SOURCES platform/platform_test.cpp LINK meshci_platform)
meshci_test(recipes
  SOURCES recipes/cron_test.cpp recipes/declare_nodes_test.cpp recipes/fuzz_target.cpp recipes/fuzz_test.cpp
          recipes/scope_test.cpp recipes/yaml_test.cpp
  LINK meshci_recipes meshci_scheduler)
target_compile_definitions(recipes_test PRIVATE MESHCI_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/recipes/seeds")
meshci_test(executors SOURCES executors/partitions_test.cpp executors/slurm_test.cpp LINK meshci_executors)
meshci_test(scheduler
  SOURCES scheduler/bisect_test.cpp scheduler/held_time_test.cpp scheduler/moves_test.cpp scheduler/night_test.cpp
          scheduler/sizing_test.cpp scheduler/stall_test.cpp scheduler/trials_test.cpp scheduler/work_test.cpp
  LINK meshci_scheduler rapidcheck)
meshci_test(logs
  SOURCES logs/curve_test.cpp logs/files_test.cpp logs/mask_test.cpp logs/released_test.cpp logs/steps_test.cpp
  LINK meshci_logs)
target_compile_definitions(logs_test PRIVATE MESHCI_RELEASED="${CMAKE_CURRENT_SOURCE_DIR}/store/released")
meshci_test(tables SOURCES tables/table_test.cpp LINK meshci_tables)
meshci_test(regression
  SOURCES regression/baseline_test.cpp regression/changes_test.cpp regression/golden_test.cpp
          regression/history_test.cpp
  LINK meshci_regression)
meshci_test(agent SOURCES agent/agent_test.cpp agent/environment_test.cpp agent/readings_test.cpp LINK meshci_agent)
meshci_test(triage
  SOURCES triage/fuzz_log.cpp triage/incidents_test.cpp triage/log_test.cpp triage/oom_test.cpp triage/pipeline_test.cpp
          triage/rules_test.cpp triage/skim_test.cpp triage/stall_test.cpp
  LINK meshci_triage)
meshci_test(flight SOURCES triage/flight_dumps.cpp triage/flight_test.cpp triage/fuzz_flight.cpp LINK meshci_triage)
meshci_test(store SOURCES store/store_test.cpp LINK meshci_store)
meshci_test(driver
  SOURCES driver/driver_test.cpp driver/errands_test.cpp driver/fake_slurm.cpp driver/hangs_test.cpp
          driver/simulation_test.cpp
  LINK meshci_driver meshci_logs fmt::fmt SQLite::SQLite3)
target_compile_definitions(driver_test PRIVATE MESHCI_SCHEDULES=$<IF:$<CONFIG:Release>,2000,200>)
add_executable(scale_bench ../bench/scale.cpp)
target_link_libraries(scale_bench PRIVATE meshci_driver meshci_logs fmt::fmt)
meshci_test(report
  SOURCES report/curves_test.cpp report/matrix_test.cpp report/pull_comment_test.cpp
  LINK meshci_report)
meshci_test(server SOURCES server/shelf_test.cpp LINK meshci_server)
add_subdirectory(probes)

if(MESHCI_SANITIZE MATCHES fuzzer-no-link)
  add_executable(fuzz_recipes recipes/fuzz_target.cpp)
  target_link_libraries(fuzz_recipes PRIVATE meshci_recipes meshci_scheduler)
  target_link_options(fuzz_recipes PRIVATE -fsanitize=fuzzer)
  foreach(target fuzz_flight fuzz_log)
    add_executable(${target} triage/${target}.cpp)
    target_link_libraries(${target} PRIVATE meshci_triage)
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()
