// Times the real driver and store on a cluster that exists only as its spools. Each shape also runs at a tenth of its
// size. The state directory is under $TMPDIR, whose disk should be one that you would give it.
//
// Usage: scale_bench [JOBS NODES NODES_A_JOB]

#include <ctime>
#include <fstream>
#include <span>
#include <thread>

#include <fmt/core.h>

#include "common/logs/spool.h"
#include "common/platform/clock.h"
#include "common/platform/random.h"
#include "scheduler/driver/driver.h"
#include "scheduler/workspace/workspace.h"

namespace meshci::driver {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

constexpr int kSteps = 5;             // Of each job, one a second.
constexpr double kMostGrowth = 1.25;  // Of the CPU time for each node of each job.

double cpu_seconds(clockid_t clock) {
  timespec used{};
  ::clock_gettime(clock, &used);
  return static_cast<double>(used.tv_sec) + (static_cast<double>(used.tv_nsec) / 1e9);
}

// Starts each job at once. Every second, all its nodes print a step.
class FakeCluster : public executors::Executor {
 public:
  executors::Receipt submit(const executors::Allocation& allocation, const executors::Order& /*order*/) override {
    const std::lock_guard lock(mutex_);
    Run run{.allocation = allocation, .status = {.presence = Presence::running, .state = "RUNNING"}};
    run.status.job_id = std::ssize(runs_) + 1;
    run.status.claimed_at = platform::now();
    for (int node = 0; node < allocation.nodes; ++node) {
      run.status.hosts.push_back(fmt::format("node{}", next_host_++ % 1024));
      run.status.live_nodes.push_back(node);
    }
    return {.job_id = runs_.emplace(allocation.key, std::move(run)).first->second.status.job_id};
  }

  std::vector<ExecutorStatus> poll(const std::vector<executors::Allocation>& allocations) override {
    const std::lock_guard lock(mutex_);
    std::vector<ExecutorStatus> statuses;
    for (const executors::Allocation& allocation : allocations) {
      const auto found = runs_.find(allocation.key);
      statuses.push_back(found == runs_.end() ? ExecutorStatus{.presence = Presence::absent} : found->second.status);
    }
    return statuses;
  }

  void withdraw(const executors::Allocation& /*allocation*/) override {}
  bool kill(const executors::Allocation& /*allocation*/) override { return true; }

  // Returns the CPU time that it took, which is not the driver's.
  double run_nodes(const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(1s)) {
      const std::lock_guard lock(mutex_);
      for (auto& [key, run] : runs_) {
        if (run.steps < kSteps) step(run);
      }
    }
    return cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
  }

 private:
  struct Run {
    executors::Allocation allocation;
    ExecutorStatus status;
    int steps = 0;
    std::int64_t events = 0;
  };

  static void step(Run& run) {
    const bool is_last = ++run.steps == kSteps;
    for (int node = 0; node < run.allocation.nodes; ++node) {
      std::vector<Fact> facts;
      if (run.steps == 1) facts.emplace_back(ProcessStarted{node, 1});
      facts.emplace_back(Output{node, fmt::format("step {} | loss 2.5 | grad_norm 1.0 | lr 1e-4\n", run.steps)});
      if (is_last) facts.insert(facts.end(), {ProcessExited{node, {}}, NodeFinished{}});
      std::ofstream spool(run.allocation.dir.spool(node), std::ios::app);
      for (Fact& fact : facts) spool << logs::encode_record({node, ++run.events, platform::now(), std::move(fact)});
    }
    if (!is_last) return;
    run.status.presence = Presence::ended;
    run.status.state = "COMPLETED";
    run.status.end_reason = EndReason::completed;
  }

  std::mutex mutex_;
  std::map<std::string, Run> runs_;
  int next_host_ = 0;
};

struct Shape {
  int jobs;
  int nodes;
  int nodes_a_job;
};

NewPipeline pipeline_of(const Shape& shape, const platform::Path& tree) {
  NewPipeline pipeline{{{.key = platform::random_key(),
                         .project = "scale",
                         .source = {.tree = tree},
                         .created_at = platform::now(),
                         .clusters = {{.name = "c", .executor = ExecutorKind::slurm, .nodes = shape.nodes}}}}};
  pipeline.clusters[0].remote.programs = "/nowhere";
  for (int number = 0; number < shape.jobs; ++number) {
    const std::string name = fmt::format("job{}", number);
    pipeline.jobs.push_back({.plan = {.name = name,
                                      .recipe = "recipes/" + name + ".yaml",
                                      .cluster = "c",
                                      .nodes = shape.nodes_a_job,
                                      .time_limit = 1h}});
  }
  pipeline.work.resize(pipeline.jobs.size());
  return pipeline;
}

// From each job's last event until the store said that it had passed, in order.
std::vector<double> delays_in(const store::Store& store) {
  store::Statement row = store.database().query(
      "SELECT (time - ended_at) / 1e6 FROM feed CROSS JOIN jobs USING (pipeline_id) JOIN attempts ON job_id = jobs.id "
      "WHERE name = job AND feed.status = 'passed' AND step_count = ? ORDER BY 1",
      kSteps);
  std::vector<double> delays;
  while (row.step()) row.read(delays.emplace_back());
  return delays;
}

// Returns the CPU time for each node of each job.
double measure(const Shape& shape, const platform::Path& root) {
  std::filesystem::create_directories(root / "tree");
  store::Store store = store::Store::open(root / "state", store::Access::create).value();
  const store::Pipelines::Added added = [&] {
    const NewPipeline pipeline = pipeline_of(shape, root / "tree");
    workspace::create_workspaces(store.state(), pipeline, {}).value();
    return store.pipelines.add(pipeline);
  }();

  auto owned = std::make_shared<FakeCluster>();
  FakeCluster& cluster = *owned;
  Driver driver(store, {.make_executor = [&](ExecutorKind /*kind*/) { return owned; }, .has_threads = true});
  const Time began = platform::now();
  double not_the_drivers = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID);
  {
    const std::jthread nodes([&](const std::stop_token& stop) { not_the_drivers += cluster.run_nodes(stop); });
    do {
      if (!driver.tick(platform::moment())) std::this_thread::sleep_for(100ms);  // As the service does.
    } while (!driver.is_idle());
  }
  const double cpu = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - not_the_drivers;
  const std::vector<double> delays = delays_in(store);
  if (std::ssize(delays) != shape.jobs) throw EnvironmentError("not every job passed with all its steps");
  const double each = cpu / shape.jobs / shape.nodes_a_job;
  fmt::print("{:5} jobs of {:4} on {:4} nodes: {:5.1f} s, with {:5.2f} s of CPU, {:5.2f} ms a node of a job; ",
             shape.jobs, shape.nodes_a_job, shape.nodes, Seconds(platform::now() - began).count(), cpu, each * 1000);
  fmt::print("results late by {:.1f} s, and {:.1f} s at most\n", delays[delays.size() / 2], delays.back());
  std::fflush(stdout);
  return each;
}

bool run(std::span<char*> words, const platform::Path& root) {
  if (words.size() == 4) return measure({std::stoi(words[1]), std::stoi(words[2]), std::stoi(words[3])}, root) > 0;
  const std::pair<Shape, Shape> pairs[] = {{{1'000, 102, 1}, {10'000, 1'024, 1}}, {{5, 102, 102}, {5, 1'024, 1'024}}};
  bool is_met = true;
  for (const auto& [tenth, whole] : pairs) {
    const double small = measure(tenth, root / platform::random_key());
    const double growth = measure(whole, root / platform::random_key()) / small;
    fmt::print("each takes {:.2f} times as much at full size; the target is at most {}\n", growth, kMostGrowth);
    is_met = is_met && growth <= kMostGrowth;
  }
  const std::string status = platform::read_file("/proc/self/status").value();
  fmt::print("peak memory, with the fake's own: {} MB\n", std::stoi(status.substr(status.find("VmHWM:") + 6)) / 1000);
  return is_met;
}

}  // namespace
}  // namespace meshci::driver

// NOLINTNEXTLINE(bugprone-exception-escape): a benchmark that fails may as well end so.
int main(int argc, char** argv) {
  using namespace meshci;
  const platform::Path root = std::filesystem::temp_directory_path() / ("meshci-scale-" + platform::random_key());
  const bool is_met = driver::run(std::span(argv, argc), root);
  platform::remove_tree(root);
  return is_met ? 0 : 1;
}
