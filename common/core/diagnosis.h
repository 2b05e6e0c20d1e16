#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/core/names.h"

namespace meshci {

enum class Category {
  unknown,
  cuda_oom,
  host_oom,
  watchdog_timeout,
  time_limit,
  numerics,
  parity,
  network,
  node_failure,
  gpu_hardware,
  cuda_error,
  import_error,
  environment,
  crash,
  code_error,
  preempted,
  cancelled,
  parallelism_config,
  config_error,
  checkpoint,
  data_access,
  storage,
  compile_error,
  regression,
  none,
};
constexpr auto names_of(Category) {
  return name_list("unknown", "cuda_oom", "host_oom", "watchdog_timeout", "time_limit", "numerics", "parity", "network",
                   "node_failure", "gpu_hardware", "cuda_error", "import_error", "environment", "crash", "code_error",
                   "preempted", "cancelled", "parallelism_config", "config_error", "checkpoint", "data_access",
                   "storage", "compile_error", "regression", "none");
}

struct Evidence {
  std::int64_t line = 0;  // In the attempt's log, from 1.
  std::string text;
};

// A line that looks like a cause and is not.
struct Symptom {
  std::int64_t line = 0;
  std::string text;
  Category category = Category::unknown;  // What it looks like.
  std::string reason;                     // Why it was set aside.
};

// What an out-of-memory message and the lines around it tell.
struct OomDetail {
  std::optional<double> requested_gib;
  std::optional<double> free_gib;
  std::optional<double> capacity_gib;
  std::optional<std::int64_t> after_step;  // The last step that was printed before it.
  std::optional<std::string> phase;
};

// The root cause of a failed attempt.
struct Diagnosis {
  Category category = Category::unknown;
  std::vector<int> ranks;  // The global ranks at fault, ascending. Empty if the evidence names none.
  std::string summary;
  std::string advice;
  std::vector<Evidence> evidence;
  std::string signature;
  std::vector<std::string> hosts;  // Where the fault arose, if that is known.
  std::vector<Symptom> set_aside;
  std::optional<OomDetail> oom;
  std::optional<std::string> rule;  // The id of the rule that matched the cause.
  // Whether the fault clears by itself. A rule sets this to override its category's default.
  std::optional<bool> transient;

  std::optional<int> rank() const;
  // Whether the same job could pass if it were simply run again.
  bool retryable() const;
  // Whether the cluster or a person ended the job, so that the failure says nothing of the code.
  bool is_infrastructure() const;
  // Whether a host or its network is what failed, so that any job there could have.
  bool is_host_fault() const;
  // Whether the job trained to its end, and failed only when its numbers were compared.
  bool job_completed() const { return category == Category::regression; }
};

// An attempt that has been diagnosed a second time.
struct Retriaged {
  std::int64_t pipeline = 0;
  std::string job;
  int attempt = 1;
  Diagnosis before;
  Diagnosis after;

  // Wording and signatures differ between versions, so they do not count as changes.
  bool changed() const {
    return before.category != after.category || before.ranks != after.ranks || before.rule != after.rule;
  }
};

}  // namespace meshci
