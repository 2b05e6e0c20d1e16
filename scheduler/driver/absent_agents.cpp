#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/logs/text.h"
#include "scheduler/driver/attempt_steps.h"
#include "scheduler/executors/executor.h"
#include "store/history/attempt_log.h"

namespace meshci::driver {
namespace {

using executors::LineMeaning;

constexpr const char* kImageAdvice =
    "Import the image once, with `enroot import`, and give the cluster that .sqsh file as its image.";

// What the batch script, its engine and the container runtime printed.
struct StartLog {
  std::vector<Evidence> last_lines;
  std::map<LineMeaning, Evidence> first;
  std::set<int> ended_nodes;

  bool has(LineMeaning meaning) const { return first.contains(meaning); }
  std::string quote(LineMeaning meaning) const { return logs::shortened(first.at(meaning).text, 300); }
  std::string last_words() const {
    return last_lines.empty() ? "" : ": " + logs::shortened(last_lines.back().text, 300);
  }
};

StartLog read_start_log(const store::Store& store, const Cluster& cluster, const Attempt& attempt,
                        const std::vector<Event>& events) {
  constexpr std::size_t kLines = 4;
  const executors::Executor& executor = executors::executor_for(cluster);
  std::set<std::int64_t> agents_lines;
  for (const Event& event : events) agents_lines.insert(event.log_line);
  StartLog log;
  history::read_log(store, attempt, [&](const logs::Line& line) {
    if (!line.is_note || agents_lines.contains(line.number)) return;
    Evidence evidence{line.number, logs::plain_text(line.text)};
    const LineMeaning meaning = executor.meaning_of(evidence.text);
    log.first.try_emplace(meaning, evidence);
    // Where some agents started, the end of the job is only a result, and so is all that follows it.
    if (!events.empty() && log.has(LineMeaning::termination)) return;
    log.ended_nodes.merge(executor.nodes_ended_by(evidence.text));
    if (evidence.text.empty() || meaning == LineMeaning::routine) return;
    log.last_lines.push_back(std::move(evidence));
    if (log.last_lines.size() > kLines) log.last_lines.erase(log.last_lines.begin());
  });
  return log;
}

std::vector<std::string> hosts_of(const Attempt& attempt, const std::set<int>& nodes) {
  std::vector<std::string> hosts;
  for (const int node : nodes) {
    if (node >= 0 && node < std::ssize(attempt.placement.hosts)) hosts.push_back(attempt.placement.hosts[node]);
  }
  return hosts;
}

std::string nodes_text(const Attempt& attempt, const std::set<int>& nodes) {
  const std::vector<std::string> hosts = hosts_of(attempt, nodes);
  return executors::some_hosts(hosts.empty() ? std::vector{fmt::format("node {}", *nodes.begin())} : hosts);
}

// The signature comes from `gist`, so that one fault is one incident whichever nodes it meets.
Diagnosis fault_of_nodes(const std::string& gist, const std::string& advice, const Job& job, const Attempt& attempt,
                         const std::set<int>& nodes) {
  Diagnosis diagnosis = failure_to_start(gist, Time(), advice).diagnosis.value();
  diagnosis.category = Category::node_failure;
  // Where most nodes have it, the fault is in what they share.
  if (2 * std::ssize(nodes) <= job.plan.nodes) diagnosis.hosts = hosts_of(attempt, nodes);
  return diagnosis;
}

Diagnosis failed_start(const StartLog& log, const Job& job, const Attempt& attempt, const std::set<int>& nodes) {
  const bool is_image = log.has(LineMeaning::image_failure);
  const std::string gist = is_image ? "the image could not be imported" : "the agent could not start";
  const std::string advice =
      is_image ? fmt::format(
                     "Other nodes could import it. Check that node's route to the registry, and the space for "
                     "enroot's cache and temporary files there. {}",
                     kImageAdvice)
               : "Other nodes started theirs. Check that node's container runtime, task prolog and mount of work_dir.";
  Diagnosis diagnosis = fault_of_nodes(gist, advice, job, attempt, nodes);
  diagnosis.summary = fmt::format("{} on {}{}", gist, nodes_text(attempt, nodes), log.last_words());
  diagnosis.evidence = log.last_lines;
  return diagnosis;
}

Diagnosis late_start(const Cluster& cluster, const Job& job, const Attempt& attempt, const Event& event) {
  const auto& absent = std::get<PeersAbsent>(event.fact);
  const std::set<int> nodes(absent.nodes.begin(), absent.nodes.end());
  const auto& container = cluster.remote.container;
  std::string advice = container ? "Its container was probably still being made."
                                 : "Check that node's task prolog, and its mount of work_dir.";
  if (container && container->runtime == ContainerRuntime::pyxis && !container->image.starts_with('/'))
    advice += fmt::format(" {}", kImageAdvice);
  advice += fmt::format(" If nodes are often this slow, raise the time_margin of cluster {}.", cluster.name);
  Diagnosis diagnosis = fault_of_nodes("a node was late to start", advice, job, attempt, nodes);
  diagnosis.summary = fmt::format("no agent had started on {} after the others had waited for {}",
                                  nodes_text(attempt, nodes), to_short_text(absent.waited));
  return diagnosis;
}

}  // namespace

store::Conclusion ending_without_agents(const store::Store& store, const Cluster& cluster, const Attempt& attempt,
                                        Time now) {
  const StartLog log = read_start_log(store, cluster, attempt, {});
  store::Conclusion conclusion =
      failure_to_start("the batch job ended before any agent started" + log.last_words(), now,
                       "Check the cluster's set-up lines, container and srun_args. `meshci doctor` tries them.");
  Diagnosis& diagnosis = *conclusion.diagnosis;
  diagnosis.evidence = log.last_lines;
  if (log.has(LineMeaning::outage)) {
    diagnosis.category = Category::network;
    diagnosis.summary = "the agents were not started: " + log.quote(LineMeaning::outage);
    diagnosis.advice = fmt::format(
        "{} was out of reach as the job began. If that recurs, tell the cluster's operators.", cluster.engine().title);
  } else if (log.has(LineMeaning::wrong_image)) {
    diagnosis.summary = "the image could not be imported: " + log.quote(LineMeaning::wrong_image);
    diagnosis.advice = "Check the image's name or path, and the credentials that enroot has for its registry.";
  } else if (log.has(LineMeaning::image_failure)) {
    diagnosis.summary = "the image could not be imported" + log.last_words();
    diagnosis.advice = fmt::format("Check the registry, and the space for enroot's cache and temporary files on {}. {}",
                                   executors::some_hosts(attempt.placement.hosts), kImageAdvice);
    diagnosis.category = Category::environment;  // A full disk here is a node's own, and not the work_dir.
    diagnosis.transient = true;
  }
  return conclusion;
}

std::optional<Diagnosis> diagnose_absent_agents(const store::Store& store, const Cluster& cluster, const Job& job,
                                                const Attempt& attempt, const std::vector<Event>& events) {
  std::set<int> absent;
  const Event* timeout = nullptr;
  for (const Event& event : events) {
    if (event.kind() == EventKind::agent_failed) return std::nullopt;  // That agent has said why.
    const auto* peers = std::get_if<PeersAbsent>(&event.fact);
    if (peers == nullptr) continue;
    absent.insert(peers->nodes.begin(), peers->nodes.end());
    if (peers->timed_out && timeout == nullptr && !peers->nodes.empty()) timeout = &event;
  }
  if (absent.empty()) return std::nullopt;

  // Where one node has failed, others may be absent only because they were slower.
  const StartLog log = read_start_log(store, cluster, attempt, events);
  std::erase_if(absent, [&](int node) {
    return !log.ended_nodes.contains(node) || std::ranges::count(events, node, &Event::node) > 0;
  });
  if (!absent.empty()) return failed_start(log, job, attempt, absent);
  return timeout == nullptr ? std::nullopt : std::optional(late_start(cluster, job, attempt, *timeout));
}

}  // namespace meshci::driver
