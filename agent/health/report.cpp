#include "agent/health/report.h"

#include <algorithm>

#include "agent/health/kernel_log.h"
#include "common/logs/xid.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;
using std::to_string;

constexpr std::size_t kMostMessages = 300;
// One bad kernel launch prints an Xid for each of a GPU's multiprocessors.
constexpr int kMostRepeats = 3;
constexpr auto kRepeatWindow = 10s;

// An Xid stops counting after this long, since its line stays in the log after the GPU is reset.
constexpr auto kXidLifetime = 1h;

struct StandingXid {
  const NodeMessage* message = nullptr;
  logs::Xid xid;
};

// Returns one line for each recent Xid that means, or may mean, a broken device.
std::vector<StandingXid> standing_xids(const std::vector<NodeMessage>& messages, Time now) {
  std::vector<StandingXid> standing;
  for (const NodeMessage& message : messages) {
    const auto xid = message.time + kXidLifetime > now ? gpu_fault_in(message.text) : std::nullopt;
    if (!xid) continue;
    const bool counts = xid->kind == logs::XidKind::broken || xid->kind == logs::XidKind::unknown;
    const bool is_action = xid->code == logs::kRecoveryActionXid;
    const auto earlier = std::ranges::find_if(
        standing, [&](const StandingXid& one) { return one.xid.device == xid->device && one.xid.code == xid->code; });
    if (earlier != standing.end() && (counts || is_action)) {
      // The first line of a burst is the one that says what happened.
      if (!is_action && earlier->message->time + kRepeatWindow > message.time) continue;
      standing.erase(earlier);
    }
    if (counts) standing.push_back({&message, *xid});
  }
  return standing;
}

// Drops the oldest message that is no longer needed, so that a flood of others cannot make a broken node look healthy.
void drop_a_message(std::vector<NodeMessage>& messages, Time now) {
  const std::vector<StandingXid> standing = standing_xids(messages, now);
  const auto spare = std::ranges::find_if(messages, [&](const NodeMessage& message) {
    return std::ranges::count(standing, &message, &StandingXid::message) == 0;
  });
  messages.erase(spare == messages.end() ? messages.begin() : spare);
}

void add_problems_of(const GpuState& gpu, std::vector<std::string>& problems) {
  const std::string name = "GPU " + to_string(gpu.sample.index);
  const auto is_other_than = [](const std::string& value, const char* good) { return !value.empty() && value != good; };
  if (gpu.uncorrectable_errors.value_or(0) > 0) {
    problems.push_back("uncorrectable ECC errors on " + name + ": " + to_string(gpu.uncorrectable_errors.value_or(0)));
  }
  if (gpu.remap_failed.value_or(false)) problems.push_back(name + " could not remap a faulty row of its memory");
  if (gpu.remap_pending.value_or(false))
    problems.push_back(name + " needs a reset to remap a faulty row of its memory");
  if (is_other_than(gpu.recovery_action, "None")) {
    problems.push_back(name + " needs the recovery action: " + gpu.recovery_action);
  }
  // Until a GPU has joined, CUDA does not start on it. The status means something only once that has been tried.
  if (is_other_than(gpu.fabric_state, "Completed")) {
    problems.push_back(name + " has not joined the NVLink fabric: " + gpu.fabric_state);
  } else if (!gpu.fabric_state.empty() && is_other_than(gpu.fabric_status, "Success")) {
    problems.push_back(name + " could not join the NVLink fabric: " + gpu.fabric_status);
  } else if (is_other_than(gpu.fabric_health, "Healthy")) {
    problems.push_back("the NVLink fabric of " + name + " is not healthy: " + gpu.fabric_health);
  }
}

void assess_gpus(const NodeReport& report, const GpuAnswer& answer, int expected, Assessment& found) {
  if (!answer.error.empty()) {
    found.problems.push_back(answer.error);
  } else if (std::ssize(answer.gpus) < expected) {
    found.problems.push_back(answer.installed
                                 ? to_string(answer.gpus.size()) + " of " + to_string(expected) + " GPUs are there"
                                 : "nvidia-smi is not on PATH");
  }
  for (const GpuState& gpu : report.gpus) add_problems_of(gpu, found.problems);
  std::ranges::copy(answer.unread, std::back_inserter(found.warnings));
}

}  // namespace

bool add_message(NodeReport& report, NodeMessage message) {
  const auto xid = logs::xid_in(message.text);
  const auto is_alike = [&](const NodeMessage& other) {
    return other.time + kRepeatWindow > message.time && logs::xid_in(other.text) == xid;
  };
  const bool may_repeat = xid && xid->code != logs::kRecoveryActionXid;
  if (may_repeat && std::ranges::count_if(report.messages, is_alike) >= kMostRepeats) return false;
  if (report.messages.size() >= kMostMessages) drop_a_message(report.messages, message.time);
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

Assessment assess(const NodeReport& report, const std::optional<GpuAnswer>& answer, const Expected& expected,
                  Time now) {
  Assessment found;
  if (answer) assess_gpus(report, *answer, expected.gpus, found);
  for (const auto& [message, xid] : standing_xids(report.messages, now)) {
    if (xid.kind == logs::XidKind::broken) {
      found.problems.push_back(message->text);
    } else {
      found.warnings.push_back("meshci does not know this Xid: " + message->text);
    }
  }
  assess_ports(report.ports, expected, found);
  return found;
}

}  // namespace meshci::agent
