#pragma once

#include <chrono>
#include <functional>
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
  bool installed = false;           // nvidia-smi was found on PATH.
  std::vector<GpuState> gpus;       // A GPU that has fallen off the bus is left out.
  std::string error;                // It is empty if all went well.
  std::vector<std::string> unread;  // Each tells of a reading that failed although the GPU may have it.
};

// Returns the command that prints a query's rows as CSV. `option` is such as "--query-gpu=index,name".
platform::Command query_of(const char* option);

// Returns whether a cell says that the GPU has no such thing. Any other note in brackets says that a reading failed.
bool is_inapplicable(std::string_view cell);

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
  using Ask = std::function<GpuAnswer(Tool&, const std::stop_token&)>;

  explicit GpuWatch(Ask ask);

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
