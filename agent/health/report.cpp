#include "agent/health/report.h"

#include <algorithm>
#include <set>

#include "agent/health/kernel_log.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;
using std::to_string;

constexpr std::size_t kMostMessages = 300;
// One bad kernel launch prints an Xid for each of a GPU's multiprocessors.
constexpr int kMostRepeats = 3;
constexpr auto kRepeatWindow = 10s;

// After these Xids the GPU needs a reset or repair: a double-bit error, a failed row remap, an NVLink error, a fall off
// the bus, an uncontained error, two GSP errors, and an unrecovered ECC error. Most others are a program's fault.
constexpr int kHardwareXids[] = {48, 64, 74, 79, 95, 119, 120, 140};
// An Xid stops counting as a problem after this long, since its line stays in the log after the GPU is reset.
constexpr auto kXidLifetime = 1h;

// Returns the part that names the GPU and the fault: "NVRM: Xid (PCI:0000:3b:00): 79".
std::string fault_of(const std::string& text) { return text.substr(0, text.find(',')); }

void add_gpu_problems(const NodeReport& report, const GpuAnswer& answer, int expected,
                      std::vector<std::string>& problems) {
  if (!answer.error.empty()) {
    problems.push_back(answer.error);
  } else if (std::ssize(answer.gpus) < expected) {
    problems.push_back(answer.installed
                           ? to_string(answer.gpus.size()) + " of " + to_string(expected) + " GPUs are there"
                           : "nvidia-smi is not on PATH");
  }
  for (const GpuState& gpu : report.gpus) {
    if (gpu.uncorrectable_errors.value_or(0) == 0) continue;
    problems.push_back("uncorrectable ECC errors on GPU " + to_string(gpu.sample.index) + ": " +
                       to_string(*gpu.uncorrectable_errors));
  }
}

}  // namespace

bool add_message(NodeReport& report, NodeMessage message) {
  const auto is_alike = [&](const NodeMessage& other) {
    return other.time + kRepeatWindow > message.time && fault_of(other.text) == fault_of(message.text);
  };
  if (xid_in(message.text) && std::ranges::count_if(report.messages, is_alike) >= kMostRepeats) return false;
  if (report.messages.size() >= kMostMessages) report.messages.erase(report.messages.begin());
  report.messages.push_back(std::move(message));
  return true;
}

std::vector<std::string> update_gpus(NodeReport& report, const GpuAnswer& answer) {
  std::vector<std::string> changes;
  for (const GpuState& gpu : answer.gpus) {
    const auto before = std::ranges::find(report.gpus, gpu.uuid, &GpuState::uuid);
    if (before != report.gpus.end() && before->uncorrectable_errors &&
        gpu.uncorrectable_errors > before->uncorrectable_errors) {
      changes.push_back("meshci: uncorrectable ECC errors rose on GPU " + to_string(gpu.sample.index));
    }
  }
  // After a failed call the old counts are kept, to compare the next answer with.
  if (answer.error.empty() || !answer.gpus.empty()) report.gpus = answer.gpus;
  return changes;
}

std::vector<std::string> update_ports(NodeReport& report, std::vector<PortState> ports) {
  std::vector<std::string> changes;
  for (const PortState& before : report.ports) {
    auto now = std::ranges::find(ports, before.name, &PortState::name);
    if (!before.active() && !before.went_down) continue;
    if (now == ports.end()) now = ports.insert(now, {.name = before.name, .state = "GONE"});
    now->went_down = !now->active();
    if (now->active() == before.active()) continue;
    changes.push_back("meshci: InfiniBand port " + before.name + (now->active() ? " came back" : " went down"));
  }
  report.ports = std::move(ports);
  return changes;
}

std::vector<std::string> problems_of(const NodeReport& report, const std::optional<GpuAnswer>& answer,
                                     const Expected& expected, Time now) {
  std::vector<std::string> problems;
  if (answer) add_gpu_problems(report, *answer, expected.gpus, problems);
  std::set<std::string> faults;
  for (const NodeMessage& message : report.messages) {
    const bool is_hardware = std::ranges::count(kHardwareXids, xid_in(message.text).value_or(0)) > 0;
    if (is_hardware && message.time + kXidLifetime > now && faults.insert(fault_of(message.text)).second) {
      problems.push_back(message.text);
    }
  }
  for (const PortState& port : report.ports) {
    if (port.went_down) problems.push_back("InfiniBand port " + port.name + " is " + port.state);
  }
  if (const auto active = std::ranges::count_if(report.ports, &PortState::active); active < expected.ports) {
    problems.push_back(to_string(active) + " of " + to_string(expected.ports) + " InfiniBand ports are active");
  }
  return problems;
}

}  // namespace meshci::agent
