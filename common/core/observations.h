#pragma once

// The events in which an agent says what it sees of its processes.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/core/names.h"
#include "common/core/text.h"

namespace meshci {

// A number is empty where nvidia-smi has none to give.
struct GpuSample {
  int index = 0;
  std::optional<double> mem_gib;
  std::optional<double> utilization;  // Per cent.
  std::optional<double> temperature_c;
};

// The most that PyTorch's allocator has held in tensors on one GPU, in any process of a rank.
struct RankPeak {
  std::optional<int> rank;  // Empty where a process has no RANK.
  double allocated_gib = 0;
};

// What a node's processes use.
struct Sample {
  double host_mem_gib = 0;  // The peak since the previous sample.
  double cpu_cores = 0;     // The mean since the previous sample.
  std::vector<GpuSample> gpus;
  std::vector<RankPeak> rank_peaks;  // Those that have risen since the previous sample.
};

// Work that the log does not show.
struct Busy {
  std::int64_t file_bytes = 0;  // Read or written since the last such event.
  bool past_cap = false;        // Output is being held back, and may hold steps.
};

// What the main thread of a process is doing.
enum class Doing { unknown, exited, running, suspended, uninterruptible, sleeping, socket, polling, lock, child, pipe };
constexpr auto names_of(Doing) {
  return name_list("unknown", "exited", "running", "suspended", "uninterruptible", "sleeping", "socket", "polling",
                   "lock", "child", "pipe");
}

// The driver's request for evidence of a hang.
struct Inquiry {
  std::int64_t id = 0;
  std::string why;  // "no progress for 5m00s"
};

// One rank, as an inquiry found it.
struct RankState {
  std::optional<int> rank;  // Empty where the node's command hides its ranks.
  int pid = 0;
  Doing doing = Doing::unknown;
  std::string kernel_function;  // Where it waits, if the kernel says.
  double cpu_cores = 0;
  std::optional<GpuSample> gpu;
  std::string last_line;
  std::optional<double> quiet_s;   // The time since `last_line`. Empty if it has printed none.
  std::vector<std::string> stack;  // Of Python's main thread, innermost first: "barrier (train.py:40)".
  std::string no_stack;            // Why the stack of a Python process could not be read.
  bool uses_cpu = false;           // It or a process of its own was running, or ready to, for much of the time.
  std::optional<double> gpu_memory_utilization;  // Per cent of the time that its GPU's memory was read or written.

  // Whether its stack shows a call that waits for its peers or its GPU.
  bool is_in_collective() const {
    if (stack.empty()) return false;
    const std::string& frame = stack.front();
    return has(frame, "distributed_c10d.py") || has(frame, "_functional_collectives.py") ||
           frame.starts_with("barrier ") || frame.starts_with("synchronize ");
  }
};

// Follows the last RankState of a node's answer.
struct Answered {
  Inquiry inquiry;
};

}  // namespace meshci
