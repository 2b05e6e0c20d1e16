#include "server/operations/doctor.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/platform/clock.h"
#include "common/platform/hung_folder.h"
#include "common/platform/process.h"
#include "common/platform/random.h"
#include "scheduler/executors/executor.h"
#include "scheduler/workspace/workspace.h"
#include "server/operations/node_checks.h"
#include "store/history/attempt_log.h"

namespace meshci::operations {
namespace {

using namespace std::chrono_literals;
using enum CheckStatus;

constexpr auto kTestJobTime = 3min;

int nodes_to_test(const Cluster& cluster) { return std::min({2, cluster.nodes, cluster.max_nodes.value_or(2)}); }

Check check_writable(const Cluster& cluster, const store::StateDir& state) {
  const platform::Path folder = cluster.work_dir.empty() ? state.default_work_dir() : platform::Path(cluster.work_dir);
  if (!platform::folder_answers(folder)) {
    return {cluster.name, "work_dir", failed, fmt::format("{} does not answer", folder.string()),
            "have its file system mended, or set work_dir to another"};
  }
  const platform::Path link = folder / platform::random_key();
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error) std::filesystem::create_symlink("meshci doctor", link, error);  // An agent claims an attempt with a link.
  if (error) {
    return {cluster.name, "work_dir", failed, fmt::format("cannot write in {}: {}", folder.string(), error.message()),
            "set work_dir to a folder that you can write to"};
  }
  ::unlink(link.c_str());
  return {cluster.name, "work_dir", passed, fmt::format("{} can be written from here", folder.string())};
}

PlannedJob test_job(const Cluster& cluster, const char* name, Work work) {
  return {{.name = name,
           .recipe = "meshci doctor",
           .cluster = cluster.name,
           .nodes = nodes_to_test(cluster),
           .gpus_per_node = cluster.gpus_per_node,
           .time_limit = kTestJobTime},
          std::move(work)};
}

// What the ended pipeline of a test plan shows.
class TestResults {
 public:
  TestResults(const store::Store& store, const Pipeline& pipeline)
      : store_(store), pipeline_(pipeline), cluster_(pipeline.clusters.at(0)), listing_(pipeline.jobs.at(0)) {}

  // A check is skipped if one that it needs has failed.
  Checkup checks() const {
    Checkup checks;
    if (cluster_.engine().is_remote) checks = {allocation(), shared_dir()};
    checks.push_back(agent());
    const auto first_failure = std::ranges::find(checks, failed, &Check::status);
    const auto kept = first_failure == checks.end() ? SIZE_MAX : first_failure - checks.begin() + 1;
    NodeChecks nodes;
    for_each_line([&](const logs::Line& line) { nodes.add(line.text); });
    std::ranges::move(nodes.checks(cluster_, attempt().engine_job.driver_version), std::back_inserter(checks));
    checks.push_back(probe());
    for (std::size_t index = kept; index < checks.size(); ++index) {
      checks[index] = {cluster_.name, checks[index].name, skipped, "it needs " + checks[kept - 1].name};
    }
    return checks;
  }

 private:
  Attempt attempt() const { return listing_.attempts.empty() ? Attempt{} : *listing_.last_attempt(); }
  std::string hosts() const { return fmt::format("{}", fmt::join(attempt().placement.hosts, ", ")); }

  Check failure(const char* name, const Job& job, const char* fix = nullptr) const {
    const auto diagnosis = job.attempts.empty() ? std::nullopt : job.last_attempt()->diagnosis;
    if (!diagnosis) return {cluster_.name, name, failed, fmt::format("its job was {}", name_of(job.status))};
    return {cluster_.name, name, failed, diagnosis->summary,
            fmt::format("{}`meshci logs {} {}` has its output", fix != nullptr ? fix : diagnosis->advice + " ",
                        pipeline_.id, job.plan.name)};
  }

  Check allocation() const {
    if (hosts().empty()) return failure("allocation", listing_, "if the cluster is only busy, give --wait longer; ");
    if (!attempt().engine_job.faulty_hosts.empty()) return failure("allocation", listing_);
    return {cluster_.name, "allocation", passed,
            fmt::format("{} job {} got {}", cluster_.engine().title, attempt().engine_job.id.value_or(0), hosts())};
  }

  // The first node has seen the folder if it made the claim, and another if it found the agent there.
  Check shared_dir() const {
    bool is_missed = !attempt().started_at;
    for_each_line([&](const logs::Line& line) {
      const auto meaning = executors::executor_for(cluster_).meaning_of(line.text);
      is_missed = is_missed || (meaning == executors::LineMeaning::missing_folder && !cluster_.remote.container);
    });
    if (!is_missed) return {cluster_.name, "shared work_dir", passed, "it is seen from " + hosts()};
    return {cluster_.name, "shared work_dir", failed,
            fmt::format("{} is not seen from all of {}",
                        store_.state().workspace(pipeline_, cluster_).parent_path().string(), hosts()),
            "set work_dir to a folder that has the same path here and on every node"};
  }

  Check agent() const {
    if (listing_.status == JobStatus::passed) return {cluster_.name, "agent", passed, "it ran a command on " + hosts()};
    return failure(
        "agent", listing_,
        "check the set-up lines, the container, and `programs` if the nodes' processors differ from this machine's; ");
  }

  Check probe() const {
    const Job& job = pipeline_.jobs.at(1);
    if (job.status != JobStatus::passed || job.last_attempt()->metrics.probes.empty()) return failure("probe", job);
    const Attempt& ran = *job.last_attempt();
    return {cluster_.name, "probe", job.plan.nodes > 1 ? passed : warning,
            fmt::format("{} ranks on {} ran collectives on the {} back end", job.plan.world_size(),
                        fmt::join(ran.placement.hosts, ", "), ran.metrics.probes.front().backend),
            job.plan.nodes > 1 ? "" : "the cluster's `nodes` or `max_nodes` is 1, so no network was tried"};
  }

  void for_each_line(const logs::LineVisitor& visit) const { history::read_log(store_, attempt(), visit); }

  const store::Store& store_;
  const Pipeline& pipeline_;
  const Cluster& cluster_;
  const Job& listing_;
};

// What can be known without taking a node.
Checkup check_from_here(const Cluster& cluster, const store::StateDir& state) {
  const executors::Order order{.cluster = cluster,
                               .gpus_per_node = cluster.gpus_per_node,
                               .time_limit = kTestJobTime,
                               .variables = workspace::inherited_variables(platform::own_variables(), cluster)};
  Checkup checks = executors::executor_for(cluster).check(order, nodes_to_test(cluster));
  checks.push_back(check_writable(cluster, state));
  return checks;
}

// Two jobs on up to two nodes: one has each node describe itself, and one is the collectives probe.
Planned test_plan(recipes::Project project, const Cluster& cluster, std::chrono::seconds wait) {
  project.clusters = {cluster};
  project.clusters[0].remote.max_queue_time = wait;
  project.scopes.clear();
  Plan plan{.project = project.name,
            .scope = "doctor",
            .jobs = {test_job(cluster, "gpus", {.command = kDescribeNode, .launcher = Launcher::node}),
                     test_job(cluster, "probe", {.command = "meshci-probe collectives --json"})}};
  return {std::move(project), std::move(plan)};
}

}  // namespace

Result<Checkup> doctor(Request request, const recipes::Project& project, std::chrono::seconds wait,
                       const store::Store& store, const RunPipeline& run) {
  request.retries = 0;
  request.purpose = Purpose::doctor;
  Checkup checks;
  for (const Cluster& cluster : project.clusters) {
    const Checkup first = check_from_here(cluster, store.state());
    checks.insert(checks.end(), first.begin(), first.end());
    if (std::ranges::count(first, failed, &Check::status) > 0) continue;
    const auto prepared = prepare_pipeline(request, test_plan(project, cluster, wait), store.state(), platform::now());
    if (!prepared) return fail(prepared.error());
    const Pipeline pipeline = run(prepared->pipeline);
    std::ranges::move(TestResults(store, pipeline).checks(), std::back_inserter(checks));
    if (pipeline.cancel_requested_at) break;
  }
  return checks;
}

}  // namespace meshci::operations
