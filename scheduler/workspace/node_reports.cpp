#include "scheduler/driver/fleet.h"

#include <algorithm>
#include <set>

#include "common/core/json.h"
#include "scheduler/policy/outcome.h"

namespace meshci::driver {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

constexpr std::size_t kMostReportBytes = 4 << 20;
// A rank can die of a fault before the daemon has looked: it reads the ports once a second.
constexpr auto kDaemonLag = 2s;

Result<NodeReport> read_report(const platform::Path& path) {
  const auto text = platform::read_input(path, kMostReportBytes);
  if (!text) return fail(text.error());
  try {
    return decode<NodeReport>(*text);
  } catch (const EnvironmentError& error) {
    return fail({.file = path, .message = error.what()});
  }
}

// An agent and a daemon on one node share its clock. A node that was lost has no end, and one that never started has
// only the driver's word for its beginning.
std::vector<NodeMessage> during(const Attempt& attempt, const std::vector<Event>& events, int node,
                                std::vector<NodeMessage> messages) {
  const auto first = std::ranges::find(events, node, &Event::node);
  const Time from = first != events.end() ? first->time : attempt.started_at.value_or(attempt.created_at);
  const auto last = std::ranges::find_if(
      events, [&](const Event& event) { return event.node == node && event.kind() == EventKind::node_finished; });
  const Time until = last != events.end() ? last->time + kDaemonLag : Time::max();
  // A report's times are cut to milliseconds.
  std::erase_if(messages,
                [&](const NodeMessage& message) { return message.time + 1ms < from || message.time > until; });
  return messages;
}

std::vector<NodeReport> reports_in(const platform::Path& work_dir) {
  std::vector<NodeReport> reports;
  if (!fs::exists(node_reports_dir(work_dir))) return reports;
  for (const fs::directory_entry& entry : fs::directory_iterator(node_reports_dir(work_dir))) {
    if (entry.path().extension() != ".json") continue;
    const auto report = read_report(entry.path());
    reports.push_back(report ? *report
                             : NodeReport{.problems = {entry.path().string() + ": " + report.error().message}});
    reports.back().host = entry.path().stem();
  }
  std::ranges::sort(reports, {}, &NodeReport::host);
  return reports;
}

}  // namespace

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

bool collect_kernel_messages(store::Store& store, const Pipeline& pipeline, const Job& job, Time now) {
  const platform::Path work_dir = store.state().work_dir(pipeline.cluster_of(job));
  if (std::error_code ignored; !fs::exists(node_reports_dir(work_dir), ignored)) return true;
  const Attempt& attempt = *job.last_attempt();
  const std::vector<Event> events = store.attempts.events_of(attempt.id);
  const AttemptStatus outcome = policy::outcome_of(events, job.plan.nodes, {}, std::nullopt);
  if (outcome == AttemptStatus::cancelled) return true;

  // One that has passed so far may yet fail for its numbers, but is not worth a wait.
  const bool may_wait = outcome != AttemptStatus::passed &&
                        now < store.observations.pace_of(attempt.id).active_at.value_or(Time()) + kDaemonLag;
  store::MessagesByNode messages;
  for (int node = 0; node < std::ssize(attempt.placement.hosts); ++node) {
    const auto report = read_report(node_report_path(work_dir, attempt.placement.hosts[node]));
    if (!report) continue;
    if (may_wait && !report->is_silent(now)) return false;
    messages[node] = during(attempt, events, node, report->messages);
  }
  store.observations.set_kernel_messages(attempt.id, messages);
  return true;
}

}  // namespace meshci::driver
