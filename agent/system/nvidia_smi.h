#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/system/background.h"
#include "agent/system/tool.h"
#include "common/core/node_report.h"

namespace meshci::agent {

// Without persistence mode, a call on a healthy node of eight GPUs takes several seconds.
constexpr std::chrono::seconds kGpuTimeout{20};

struct GpuAnswer {
  bool installed = false;      // nvidia-smi was found on PATH.
  std::vector<GpuState> gpus;  // A GPU that has fallen off the bus is left out.
  std::string error;           // It is empty if all went well.
};

// Parses nvidia-smi's CSV. Warnings may stand among the rows, and any field may be a note such as [N/A].
std::vector<GpuState> parse_gpus(std::string_view output);

GpuAnswer ask_gpus(Tool& tool, std::chrono::seconds limit, const std::stop_token& stop = {});

// Returns utilization.memory by GPU index: the percentage of time in which the memory was being read or written.
std::map<int, double> ask_memory_utilization(Tool& tool, std::chrono::seconds limit, const std::stop_token& stop);

// Returns the GPUs that CUDA_VISIBLE_DEVICES names, in its order, or all of them if it is unset.
std::vector<GpuSample> visible_samples(const std::vector<GpuState>& gpus, const std::optional<std::string>& visible);

// Runs nvidia-smi on its own thread, so that a call which hangs holds up nothing else.
class GpuWatch {
 public:
  explicit GpuWatch(std::chrono::seconds limit);

  // Asks for a new answer. All requests that come during a call are served by one further call.
  void request();
  // Returns the latest answer, unless it has been taken already.
  std::optional<GpuAnswer> take();

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  Background thread_;
};

}  // namespace meshci::agent
