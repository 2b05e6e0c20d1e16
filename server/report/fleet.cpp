#include "server/report/fleet.h"

#include <algorithm>

#include <fmt/core.h>

#include "server/report/document_codec.h"

namespace meshci::report {
namespace {

const char* status_of(const ClusterNode& node, Time now) {
  if (node.report.is_silent(now)) return "silent";
  return node.is_well(now) ? "healthy" : "unhealthy";
}

std::string gpus_text(const std::vector<GpuState>& gpus) {
  if (gpus.empty()) return "-";
  const bool are_alike = std::ranges::count(gpus, gpus[0].name, &GpuState::name) == std::ssize(gpus);
  return fmt::format("{} {}", gpus.size(), are_alike ? gpus[0].name : "mixed");
}

std::string ecc_text(const std::vector<GpuState>& gpus) {
  if (std::ranges::none_of(gpus, [](const GpuState& gpu) { return gpu.uncorrectable_errors.has_value(); })) return "-";
  std::int64_t corrected = 0;
  std::int64_t uncorrectable = 0;
  for (const GpuState& gpu : gpus) {
    corrected += gpu.corrected_errors.value_or(0);
    uncorrectable += gpu.uncorrectable_errors.value_or(0);
  }
  return fmt::format("{} / {}", corrected, uncorrectable);
}

std::string remaps_text(const std::vector<GpuState>& gpus) {
  if (std::ranges::count(gpus, true, &GpuState::remap_failed) > 0) return "failed";
  if (std::ranges::count(gpus, true, &GpuState::remap_pending) > 0) return "pending";
  return gpus.empty() || std::ranges::count(gpus, false, &GpuState::remap_pending) < std::ssize(gpus) ? "-" : "ok";
}

std::string fabric_text(const std::vector<GpuState>& gpus) {
  const auto joined = std::ranges::count(gpus, true, has_joined_fabric);
  const auto with_fabric = joined + std::ranges::count(gpus, false, has_joined_fabric);
  return with_fabric == 0 ? "-" : fmt::format("{} of {}", joined, with_fabric);
}

// Where the daemon knows the compute ports, the others are not counted.
std::string ports_text(std::vector<PortState> ports) {
  if (std::ranges::any_of(ports, &PortState::compute)) {
    std::erase_if(ports, [](const PortState& port) { return !port.compute; });
  }
  return ports.empty() ? "-" : fmt::format("{} of {}", std::ranges::count_if(ports, &PortState::active), ports.size());
}

std::vector<Cell> row_of(const ClusterNode& node, Time now) {
  const NodeReport& report = node.report;
  std::optional<double> hottest;
  for (const GpuState& gpu : report.gpus) hottest = std::max(hottest, gpu.sample.temperature_c);
  return {{status_of(node, now), node.is_well(now) ? Tone::good : Tone::bad},
          {node.cluster},
          {report.host},
          {report.time == Time() ? "-" : to_short_text(std::max(now, report.time) - report.time) + " ago"},
          {gpus_text(report.gpus)},
          {report.gpus.empty() ? "-" : report.gpus[0].driver_version},
          {number_text(hottest)},
          {ecc_text(report.gpus)},
          {ports_text(report.ports)},
          {remaps_text(report.gpus)},
          {fabric_text(report.gpus)}};
}

struct NodeHealth {
  ClusterNode node;
  Time now;
};

// A stored report also has the daemon's place in the kernel's log, which is of no use to anyone else.
void fields(const NodeHealth& it, auto&& field) {
  const NodeReport& report = it.node.report;
  field("cluster", it.node.cluster);
  field("status", status_of(it.node, it.now));
  MESHCI_FIELDS(report, host, time);
  field("interval_s", report.interval);
  MESHCI_FIELDS(report, gpus, ports, problems, warnings, messages);
}

}  // namespace

std::optional<bool> has_joined_fabric(const GpuState& gpu) {
  if (gpu.fabric_state.empty()) return std::nullopt;
  return gpu.fabric_state == "Completed" && (gpu.fabric_status.empty() || gpu.fabric_status == "Success");
}

std::string fleet_text(const std::vector<ClusterNode>& nodes, Time now, Style style) {
  std::vector<std::vector<Cell>> rows;
  std::string remarks;
  for (const ClusterNode& node : nodes) {
    rows.push_back(row_of(node, now));
    for (const std::string& problem : node.report.problems) {
      remarks += style.paint(Tone::bad, fmt::format("{}: {}", node.report.host, problem)) + "\n";
    }
    for (const std::string& warning : node.report.warnings) {
      remarks += style.paint(Tone::warning, fmt::format("{}: {}", node.report.host, warning)) + "\n";
    }
  }
  return table({"STATUS", "CLUSTER", "NODE", "SEEN", "GPUS", "DRIVER", "HOTTEST C", "ECC FIXED / NOT", "PORTS UP",
                "REMAPS", "IN FABRIC"},
               rows, style) +
         (remarks.empty() ? "" : "\n" + remarks);
}

void fields(const NodeList& it, auto&& field) { field("nodes", each_as<NodeHealth>(it.nodes, it.now)); }

MESHCI_API_DOCUMENT(NodeList);

}  // namespace meshci::report
