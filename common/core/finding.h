#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/core/names.h"
#include "common/core/problem.h"

namespace meshci {

enum class FindingKind {
  non_finite,
  incomplete,
  loss_diverged,
  memory_grew,
  throughput_dropped,
  low_headroom,
  golden_invalid,
  beyond_quarantine,
  grad_norm_diverged,
  loss_moved,
  baseline_restarted
};
constexpr auto names_of(FindingKind) {
  return name_list("non_finite", "incomplete", "loss_diverged", "memory_grew", "throughput_dropped", "low_headroom",
                   "golden_invalid", "beyond_quarantine", "grad_norm_diverged", "loss_moved", "baseline_restarted");
}

// Whether this kind of finding says that a measured number is too far from the expected one.
constexpr bool is_comparison(FindingKind kind) {
  return kind == FindingKind::loss_diverged || kind == FindingKind::grad_norm_diverged ||
         kind == FindingKind::memory_grew || kind == FindingKind::throughput_dropped;
}

// Something wrong in a job's numbers, even if it exited 0. An error fails the job.
struct Finding {
  FindingKind kind = FindingKind::non_finite;
  Severity severity = Severity::error;
  std::string metric;
  std::optional<std::int64_t> step;
  std::string message;
  double size = 0;  // How far off it is, in a unit of its kind's own. It is 0 in what schema 6 and earlier stored.
  // The two numbers that were compared. Those of a loss are from the step at which they are furthest apart.
  std::optional<double> measured;
  std::optional<double> expected;

  // Whether the job's numbers have left their tolerance, and it is not only about set-up or rounding.
  bool is_about_change() const {
    return step && (is_comparison(kind) || kind == FindingKind::non_finite || kind == FindingKind::incomplete ||
                    kind == FindingKind::beyond_quarantine);
  }
};

}  // namespace meshci
