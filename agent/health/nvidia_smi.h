#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/background.h"
#include "agent/tool.h"
#include "common/core/node_report.h"

namespace meshci::agent {

// Without persistence mode, a call on a healthy node of eight GPUs takes several seconds.
constexpr std::chrono::seconds kGpuPatience{20};

struct GpuAnswer {
  bool installed = false;      // There is an nvidia-smi.
  std::vector<GpuState> gpus;  // One that is lost is left out.
  std::string error;           // Empty if all went well.
};

// Warnings share the output with the rows, and any field may be a note such as [N/A].
std::vector<GpuState> parse_gpus(std::string_view output);

GpuAnswer ask_gpus(Tool& tool, std::chrono::seconds limit, const std::stop_token& stop = {});

// By a GPU's index, the per cent of the last moment in which its memory was being read or written.
std::map<int, double> ask_memory_utilization(Tool& tool, std::chrono::seconds limit, const std::stop_token& stop);

// The GPUs that a CUDA_VISIBLE_DEVICES names, in its order. All of them if it is unset.
std::vector<GpuSample> visible_samples(const std::vector<GpuState>& gpus, const std::optional<std::string>& visible);

// Asks on a thread of its own, so that a call which hangs holds up nothing else.
class GpuWatch {
 public:
  explicit GpuWatch(std::chrono::seconds limit);

  // Requests that come during a call are served by one more.
  void request();
  // The latest answer, once.
  std::optional<GpuAnswer> take();

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  Background thread_;
};

}  // namespace meshci::agent
