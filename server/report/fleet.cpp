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

struct Working {
  std::int64_t count = 0;
  std::int64_t of = 0;
};

void fields(const Working& it, auto&& field) { MESHCI_FIELDS(it, count, of); }

struct EccErrors {
  std::int64_t corrected = 0;
  std::int64_t uncorrectable = 0;
};

void fields(const EccErrors& it, auto&& field) { MESHCI_FIELDS(it, corrected, uncorrectable); }

enum class Remaps { ok, pending, failed };
constexpr auto names_of(Remaps) { return name_list("ok", "pending", "failed"); }

// A node's GPUs and ports, summed up. What was not read is empty, so that it cannot pass for a good reading.
struct NodeReadings {
  std::optional<std::string> gpu_name;  // "mixed", if they differ.
  std::optional<std::string> driver;
  std::optional<double> hottest_c;
  std::optional<EccErrors> ecc;
  std::optional<Remaps> remaps;
  std::optional<Working> in_fabric;
  std::optional<Working> ports_up;
};

void fields(const NodeReadings& it, auto&& field) {
  MESHCI_FIELDS(it, gpu_name, driver, hottest_c, ecc, remaps, in_fabric, ports_up);
}

std::optional<EccErrors> ecc_of(const std::vector<GpuState>& gpus) {
  if (std::ranges::none_of(gpus, [](const GpuState& gpu) { return gpu.uncorrectable_errors.has_value(); }))
    return std::nullopt;
  EccErrors sum;
  for (const GpuState& gpu : gpus) {
    sum.corrected += gpu.corrected_errors.value_or(0);
    sum.uncorrectable += gpu.uncorrectable_errors.value_or(0);
  }
  return sum;
}

std::optional<Remaps> remaps_of(const std::vector<GpuState>& gpus) {
  if (std::ranges::count(gpus, true, &GpuState::remap_failed) > 0) return Remaps::failed;
  if (std::ranges::count(gpus, true, &GpuState::remap_pending) > 0) return Remaps::pending;
  if (std::ranges::count(gpus, false, &GpuState::remap_pending) < std::ssize(gpus)) return std::nullopt;
  return Remaps::ok;
}

std::optional<Working> fabric_of(const std::vector<GpuState>& gpus) {
  const auto joined = std::ranges::count(gpus, true, has_joined_fabric);
  const auto with_fabric = joined + std::ranges::count(gpus, false, has_joined_fabric);
  return with_fabric == 0 ? std::nullopt : std::optional(Working{joined, with_fabric});
}

// Where the daemon knows the compute ports, the others are not counted.
std::optional<Working> ports_of(std::vector<PortState> ports) {
  if (std::ranges::any_of(ports, &PortState::compute)) {
    std::erase_if(ports, [](const PortState& port) { return !port.compute; });
  }
  if (ports.empty()) return std::nullopt;
  return Working{std::ranges::count_if(ports, &PortState::active), std::ssize(ports)};
}

NodeReadings readings_of(const NodeReport& report) {
  const std::vector<GpuState>& gpus = report.gpus;
  NodeReadings readings{.ports_up = ports_of(report.ports)};
  if (gpus.empty()) return readings;
  const bool are_alike = std::ranges::count(gpus, gpus[0].name, &GpuState::name) == std::ssize(gpus);
  readings.gpu_name = are_alike ? gpus[0].name : "mixed";
  readings.driver = unless_empty(gpus[0].driver_version);
  for (const GpuState& gpu : gpus) readings.hottest_c = std::max(readings.hottest_c, gpu.sample.temperature_c);
  readings.ecc = ecc_of(gpus);
  readings.remaps = remaps_of(gpus);
  readings.in_fabric = fabric_of(gpus);
  return readings;
}

std::string working_text(const std::optional<Working>& working) {
  return working ? fmt::format("{} of {}", working->count, working->of) : "-";
}

std::vector<Cell> row_of(const ClusterNode& node, Time now) {
  const NodeReport& report = node.report;
  const NodeReadings read = readings_of(report);
  return {{status_of(node, now), node.is_well(now) ? Tone::good : Tone::bad},
          {node.cluster},
          {report.host},
          {report.time == Time() ? "-" : to_short_text(std::max(now, report.time) - report.time) + " ago"},
          {read.gpu_name ? fmt::format("{} {}", report.gpus.size(), *read.gpu_name) : "-"},
          {read.driver.value_or("-")},
          {number_text(read.hottest_c)},
          {read.ecc ? fmt::format("{} / {}", read.ecc->corrected, read.ecc->uncorrectable) : "-"},
          {working_text(read.ports_up)},
          {std::string(read.remaps ? name_of(*read.remaps) : "-")},
          {working_text(read.in_fabric)}};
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
  field("readings", readings_of(report));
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
