#include <algorithm>

#include "agent/health/commands.h"
#include "agent/health/kernel_log.h"
#include "agent/health/report.h"
#include "common/platform/clock.h"

namespace meshci::agent {
namespace {

// Slurm kills its HealthCheckProgram after a minute, which must cover nvidia-smi and two calls of scontrol.
constexpr std::chrono::seconds kSlurmLimit{15};

std::string scontrol(std::vector<std::string> words) {
  words.insert(words.begin(), "scontrol");
  const ToolResult result = Tool().run({.argv = std::move(words)}, kSlurmLimit);
  if (result.ok()) return result.output;
  if (result.kind == ToolResult::Kind::missing) throw EnvironmentError("cannot drain: scontrol is not on PATH");
  if (result.kind == ToolResult::Kind::hung) throw EnvironmentError("cannot drain: scontrol does not answer");
  throw EnvironmentError("cannot drain: scontrol says: " + result.first_line());
}

}  // namespace

NodeReport check_node(const NodeOptions& options) {
  NodeReport report{.host = options.name, .time = platform::now()};
  try {
    for (NodeMessage& message : KernelLog(options.kmsg, 0).read(report.time)) add_message(report, std::move(message));
  } catch (const EnvironmentError& error) {
    report.warnings.push_back(std::string("no Xid lines: ") + error.what());
  }
  Tool tool;
  const GpuAnswer answer = ask_gpu_health(options.sysfs, tool, options.gpu_limit);
  update_gpus(report, answer);
  update_ports(report, read_ports(options.sysfs), options.expected);
  Assessment found = assess(report, answer, options.expected, report.time);
  report.problems = std::move(found.problems);
  std::ranges::move(found.warnings, std::back_inserter(report.warnings));
  return report;
}

bool drain_node(const std::string& name, const std::string& reason) {
  // "   State=IDLE+DRAIN ThreadsPerCore=1 ..."
  const std::string shown = scontrol({"show", "node", name});
  const std::size_t at = std::min(shown.find(" State="), shown.size());
  const std::string state = shown.substr(at, shown.find_first_of(" \n", at + 1) - at);
  if (state.find("DRAIN") != std::string::npos || state.starts_with(" State=DOWN")) return false;
  scontrol({"update", "NodeName=" + name, "State=DRAIN", "Reason=meshci: " + reason});
  return true;
}

}  // namespace meshci::agent
