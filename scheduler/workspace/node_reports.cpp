#include "scheduler/workspace/node_reports.h"

#include <algorithm>
#include <set>

#include "common/core/json.h"
#include "common/platform/hung_folder.h"

namespace meshci::workspace {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostReportBytes = 4 << 20;

std::vector<NodeReport> reports_in(const platform::Path& work_dir) {
  std::vector<NodeReport> reports;
  platform::require_answer(work_dir);
  if (!fs::exists(node_reports_dir(work_dir))) return reports;
  for (const fs::directory_entry& entry : fs::directory_iterator(node_reports_dir(work_dir))) {
    if (entry.path().extension() != ".json") continue;
    const auto report = read_node_report(entry.path());
    reports.push_back(report ? *report
                             : NodeReport{.problems = {entry.path().string() + ": " + report.error().message}});
    reports.back().host = entry.path().stem();
  }
  std::ranges::sort(reports, {}, &NodeReport::host);
  return reports;
}

}  // namespace

Result<NodeReport> read_node_report(const platform::Path& path) {
  const auto text = platform::read_input(path, kMostReportBytes);
  if (!text) return fail(text.error());
  try {
    return decode<NodeReport>(*text);
  } catch (const EnvironmentError& error) {
    return fail({.file = path, .message = error.what()});
  }
}

Fleet read_fleet(const store::StateDir& state, const std::vector<Cluster>& clusters) {
  Fleet fleet;
  std::set<platform::Path> seen;
  for (const Cluster& cluster : clusters) {
    if (!seen.insert(state.work_dir(cluster)).second) continue;
    std::vector<NodeReport> reports = reports_in(state.work_dir(cluster));
    if (reports.empty()) fleet.unheard_clusters.push_back(cluster.name);
    for (NodeReport& one : reports) fleet.nodes.push_back({cluster.name, std::move(one)});
  }
  return fleet;
}

}  // namespace meshci::workspace
