#include <algorithm>
#include <charconv>

#include "common/core/text.h"
#include "scheduler/executors/slurm.h"
#include "scheduler/executors/slurm_text.h"

namespace meshci::executors {
namespace {

struct NodeKind {
  int nodes = 0;
  int gpus = 0;  // Of each node.
  std::string type;

  std::pair<int, int> worth() const { return {nodes * gpus, nodes}; }
};

struct Partition {
  std::string name;
  bool is_default = false;
  std::vector<NodeKind> kinds;
};

int leading_count(std::string_view text, int most) {
  int count = 0;
  std::from_chars(text.data(), text.data() + text.size(), count);
  return std::clamp(count, 0, most);
}

// "gpu:8", "gpu:h100:8(S:0-1),shard:16" or "(null)".
NodeKind gpus_in(std::string_view resources) {
  NodeKind kind;
  while (!resources.empty()) {
    std::string_view resource = take_until(resources, ',');
    resource = resource.substr(0, resource.find('('));
    if (take_until(resource, ':') != "gpu") continue;
    const std::size_t last = resource.rfind(':');
    const int count = leading_count(resource.substr(last + 1), kMaxRanksPerNode);
    if (count > kind.gpus)
      kind = {0, count, std::string(last == std::string_view::npos ? "" : take_until(resource, ':'))};
  }
  return kind;
}

void add_row(std::string_view row, std::vector<Partition>& partitions) {
  std::string_view name = trimmed(take_until(row, '|'));
  const bool is_default = name.ends_with('*');
  if (is_default) name.remove_suffix(1);
  if (take_until(row, '|') != "up") return;
  const int nodes = leading_count(take_until(row, '|'), kMaxNodes);
  if (nodes == 0) return;
  const NodeKind kind = gpus_in(row);
  auto partition = std::ranges::find(partitions, name, &Partition::name);
  if (partition == partitions.end()) partition = partitions.insert(partition, {std::string(name), is_default});
  // sinfo also separates nodes whose GPUs differ only in their sockets.
  auto same = std::ranges::find_if(partition->kinds,
                                   [&](const NodeKind& one) { return one.gpus == kind.gpus && one.type == kind.type; });
  if (same == partition->kinds.end()) same = partition->kinds.insert(same, kind);
  same->nodes = std::min(same->nodes + nodes, kMaxNodes);
}

Cluster cluster_of(const Partition& partition) {
  const NodeKind& kind = *std::ranges::max_element(partition.kinds, {}, &NodeKind::worth);
  Cluster cluster{.name = partition.name, .executor = ExecutorKind::slurm, .nodes = kind.nodes};
  cluster.gpus_per_node = std::max(kind.gpus, 1);
  cluster.is_default = partition.is_default;
  if (!kind.type.empty()) cluster.tags = {kind.type};
  cluster.remote.partition = partition.name;
  if (partition.kinds.size() > 1) cluster.remote.gpu_type = kind.type;
  if (kind.gpus == 0) cluster.remote.gpu_request = GpuRequest::none;
  return cluster;
}

}  // namespace

std::vector<Cluster> parse_partitions(std::string_view text) {
  std::vector<Partition> partitions;
  while (!text.empty()) add_row(take_until(text, '\n'), partitions);
  std::vector<Cluster> clusters;
  std::ranges::transform(partitions, std::back_inserter(clusters), cluster_of);
  const auto lacks_gpus = [](const Cluster& cluster) { return cluster.remote.gpu_request == GpuRequest::none; };
  if (!std::ranges::all_of(clusters, lacks_gpus)) std::erase_if(clusters, lacks_gpus);
  if (!clusters.empty() && std::ranges::none_of(clusters, &Cluster::is_default)) clusters.front().is_default = true;
  return clusters;
}

bool has_default_cpus(std::string_view partitions, std::string_view config, std::string_view listing) {
  constexpr std::string_view kSetting = "DefCpuPerGPU=";
  if (has(config, kSetting)) return true;
  const std::vector<std::string_view> lines = split(listing, '\n');
  const auto has_it = [&](const std::string& mark) {
    return std::ranges::any_of(lines, [&](std::string_view line) { return has(line, mark) && has(line, kSetting); });
  };
  if (partitions.empty()) return has_it(" Default=YES ");
  return std::ranges::all_of(words_in(partitions, ","),
                             [&](const std::string& name) { return has_it("PartitionName=" + name + " "); });
}

std::vector<Cluster> SlurmExecutor::find_clusters() const {
  const platform::Captured listed = run_slurm({"sinfo", "--noheader", std::string("--format=") + kPartitionFormat});
  return listed.ok() ? parse_partitions(listed.output) : std::vector<Cluster>();
}

}  // namespace meshci::executors
