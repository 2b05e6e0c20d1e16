#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/core/observations.h"
#include "common/core/time.h"

namespace meshci {

struct GpuState {
  GpuSample sample;
  std::string uuid;
  std::string name;
  std::string bus_id;
  std::string driver_version;
  std::optional<double> capacity_gib;
  // ECC errors since the driver was loaded.
  std::optional<std::int64_t> corrected_errors;
  std::optional<std::int64_t> uncorrectable_errors;
  // The rest are empty where the GPU or its driver has no such thing, or where they could not be read.
  std::optional<bool> remap_pending;  // A faulty row of memory is replaced at the next reset.
  std::optional<bool> remap_failed;
  // These are in nvidia-smi's words.
  std::string fabric_state;     // "Completed" once the GPU has joined the NVLink fabric.
  std::string fabric_status;    // "Success", or why it could not join.
  std::string fabric_health;    // "Healthy", for one.
  std::string recovery_action;  // "None", or what the driver asks for, such as "Reset".
};

struct PortState {
  std::string name;   // "mlx5_0/1"
  std::string state;  // As the kernel spells it: ACTIVE, DOWN, INIT and so on.
  std::string rate;
  bool went_down = false;  // It is not active now, but has been active since the machine started.
  std::string link_layer;  // "InfiniBand", or "Ethernet" for RoCE.
  std::string board;       // The model of its adapter, as the firmware names it.
  double best_gbps = 0;    // The highest rate at which it has been seen since the machine started.
  bool compute = false;    // It is one of those that `--ports` asks for.

  bool active() const { return state == "ACTIVE"; }
};

// A line of the kernel's log, or one of the daemon's own, which starts with "meshci: ".
struct NodeMessage {
  Time time;
  std::string text;
};

// All that `ci-agent daemon` knows of its node.
struct NodeReport {
  std::string host;
  Time time;                         // The heartbeat.
  std::chrono::seconds interval{0};  // The next heartbeat is due within this time.
  std::vector<GpuState> gpus;
  std::vector<PortState> ports;
  std::vector<std::string> problems;  // Why jobs should not run here.
  std::vector<std::string> warnings;  // What the daemon cannot see.
  std::vector<NodeMessage> messages;  // Oldest first.
  // With these a restarted daemon takes up the kernel's log where it left off.
  std::string boot_id;
  std::int64_t next_kernel_record = 0;

  // The margin is for clocks that differ, and for a network file system's caches.
  bool is_silent(Time now) const { return now > time + (3 * interval) + std::chrono::minutes(1); }
};

inline std::filesystem::path node_reports_dir(const std::filesystem::path& work_dir) { return work_dir / "nodes"; }

inline std::filesystem::path node_report_path(const std::filesystem::path& work_dir, const std::string& host) {
  return node_reports_dir(work_dir) / (host + ".json");
}

struct ClusterNode {
  std::string cluster;
  NodeReport report;

  bool is_well(Time now) const { return !report.is_silent(now) && report.problems.empty(); }
};

// The nodes whose daemons have reported.
struct Fleet {
  std::vector<ClusterNode> nodes;
  std::vector<std::string> unheard_clusters;

  bool is_well(Time now) const {
    return std::ranges::all_of(nodes, [&](const ClusterNode& node) { return node.is_well(now); });
  }
};

}  // namespace meshci
