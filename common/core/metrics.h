#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace meshci {

// What one run of meshci-probe printed with --json.
struct ProbeResult {
  std::string probe;
  std::string backend;
  bool passed = false;
  std::vector<std::pair<std::string, double>> numbers;  // As printed. A value may be NaN or infinite.
};

// The highest that any one node or GPU of an attempt reached, as its agents measured it.
struct Usage {
  std::optional<double> peak_host_mem_gib;
  std::optional<double> peak_gpu_mem_gib;
  std::optional<double> peak_gpu_temperature_c;
  std::optional<double> peak_allocated_gib;  // By PyTorch's allocator, on the fullest rank.
  std::optional<int> fullest_rank;
};

// The numbers of one attempt, in short.
struct Metrics {
  std::int64_t steps = 0;
  std::optional<double> last_loss;
  std::optional<double> peak_mem_gib;
  std::vector<ProbeResult> probes;  // In the order in which they ran.
  Usage usage;
};

}  // namespace meshci
