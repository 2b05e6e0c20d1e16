#include "tests/scheduler/driver/fake_slurm.h"

#include <algorithm>
#include <fstream>

#include <fmt/core.h>

#include "common/core/json.h"
#include "common/logs/spool.h"
#include "common/platform/stop_file.h"

namespace meshci::driver {
namespace {

using namespace std::chrono_literals;
using End = Start::End;

platform::Captured answer(std::string output) { return {ExitStatus{}, std::move(output), ""}; }
platform::Captured complaint(const std::string& text) { return {ExitStatus{.code = 1}, "", "error: " + text}; }

std::string option(const std::vector<std::string>& argv, const std::string& name) {
  const auto found = std::ranges::find_if(argv, [&](const std::string& word) { return word.starts_with(name); });
  return found == argv.end() ? "" : found->substr(name.size());
}

}  // namespace

bool FakeSlurm::fault(const char* name) {
  if (!dice_.percent(fault_percent)) return false;
  ++seen[name];
  return true;
}

platform::Captured FakeSlurm::run(const std::vector<std::string>& argv) {
  if (argv[0] == "sacct") return has_accounting_ ? answer(listing(true)) : complaint("accounting storage is disabled");
  if (now_ < away_until_ || fault("a call that fails")) return complaint("Unable to contact slurm controller");
  if (argv[0] == "sbatch") return sbatch(argv);
  if (argv[0] == "squeue") return answer(listing(false));
  if (argv[0] == "scancel") scancel(argv);
  return answer("");
}

platform::Captured FakeSlurm::sbatch(const std::vector<std::string>& argv) {
  if (fault("a refusal")) return complaint("Requested node configuration is not available");
  BatchJob& job = jobs_.emplace_back(BatchJob{
      .id = next_id_++, .name = option(argv, "--job-name="), .dir = {platform::Path(argv.back()).parent_path()}});
  if (fault("a submission that is listed late")) job.is_listed = false;
  if (!job.is_listed || fault("a failure that submitted")) return complaint("Socket timed out on send/recv operation");
  if (fault("a refusal that submitted")) return complaint("the site's wrapper broke");
  return answer(fmt::format("{}\n", job.id));
}

std::string FakeSlurm::listing(bool of_accounting) const {
  std::string text;
  for (const BatchJob& job : jobs_) {
    if (job.is_lost || (!job.is_listed && !of_accounting)) continue;
    const std::string nodes = job.events.empty() ? "" : fmt::format("n[1-{}]", job.events.size());
    text += fmt::format("{}|{}|{}|0|{}|None\n", job.id, job.state, job.name, nodes);
  }
  return text;
}

void FakeSlurm::scancel(const std::vector<std::string>& argv) {
  for (BatchJob& job : jobs_) {
    if (job.is_lost || (option(argv, "--name=") != job.name && std::ranges::count(argv, std::to_string(job.id)) == 0))
      continue;
    if (job.state == "PENDING") job.state = "CANCELLED";
    if (!is_running(job)) continue;
    starts[job.start].was_stopped = true;
    end(job, "CANCELLED", End::interrupted, Stopping{StopReason::agent_signalled});
  }
}

void FakeSlurm::advance(Time now) {
  now_ = now;
  if (fault("an outage")) away_until_ = now + (1s * dice_.below(30));
  if (!jobs_.empty() && fault("a restart that reuses ids")) {
    BatchJob& last = jobs_.back();
    last.is_lost = true;
    next_id_ = last.id;
  }
  for (BatchJob& job : jobs_) {
    if (is_running(job)) {
      go_on(job);
    } else if (job.state == "PENDING" && !job.is_lost && dice_.percent(60)) {
      job.is_listed = true;
      begin(job);
    } else if (job.state != "PENDING" && job.is_listed && fault("a purge")) {
      job.is_listed = false;
    }
  }
}

void FakeSlurm::begin(BatchJob& job) {
  job.state = "COMPLETED";
  const std::string claim = fmt::format("{} {}", job.id, now_.time_since_epoch().count());
  if (::symlink(claim.c_str(), job.dir.claim().c_str()) != 0) {
    ++seen["a duplicate that found the claim taken"];
    return;
  }
  const auto text = platform::read_file(job.dir.launch());
  if (!text) return;
  auto launch = decode<Launch>(*text);
  Start start{.job = launch.variables["MESHCI_JOB"], .key = launch.variables[kAttemptKeyVariable]};
  start.overlapped = std::ranges::any_of(jobs_, [&](const BatchJob& other) {
    return is_running(other) && starts[other.start].job == start.job && !platform::read_stop(other.dir);
  });
  job.state = "RUNNING";
  if (dice_.percent(25)) job.quiet_until = now_ + (1s * dice_.below(30));  // Long enough to outlast a grace.
  job.start = static_cast<int>(starts.size());
  job.events.resize(launch.nodes);
  starts.push_back(std::move(start));
}

void FakeSlurm::go_on(BatchJob& job) {
  const auto raise = [&](End how, const std::string& error) {
    write(job, 0,
          Output{0, "Traceback (most recent call last):\n  File \"t.py\", line 1, in <module>\n" + error + "\n"});
    end(job, "FAILED", how, ProcessExited{0, {.code = 1}});
  };
  const Stopping signalled{StopReason::agent_signalled};
  if (const auto stop = platform::read_stop(job.dir)) {
    starts[job.start].was_stopped = !job.is_lost;
    return end(job, "FAILED", End::interrupted, Stopping{*stop});
  }
  if (now_ < job.quiet_until) return;
  if (fault("a preemption")) return end(job, "PREEMPTED", End::interrupted, signalled);
  if (fault("an scancel from outside")) return end(job, "CANCELLED", End::interrupted, signalled);
  if (fault("a lost node")) return end(job, "NODE_FAIL", End::interrupted, signalled, 0);
  if (fault("a hardware fault"))
    return raise(End::hardware, "RuntimeError: CUDA error: uncorrectable ECC error encountered");
  if (fault("a bug")) return raise(End::bug, "ModuleNotFoundError: No module named 'fused'");
  write(job, 0, Output{0, "{'loss': 1.0, 'epoch': 0.1}\n"});  // Unnumbered, so one that is read twice counts twice.
  ++starts[job.start].steps;
  if (dice_.percent(50)) end(job, "COMPLETED", End::passed, ProcessExited{0, {}});
}

void FakeSlurm::end(BatchJob& job, const char* state, End how, const Fact& last, int lost_node) {
  job.state = state;
  starts[job.start].end = how;
  for (int node = 0; node < std::ssize(job.events); ++node) {
    if (node == lost_node) continue;
    if (node == 0 || std::holds_alternative<Stopping>(last)) write(job, node, last);
    write(job, node, NodeFinished{});
  }
}

void FakeSlurm::write(BatchJob& job, int node, Fact fact) const {
  std::ofstream(job.dir.spool(node), std::ios::app)
      << logs::encode_record({.number = ++job.events[node], .time = now_, .fact = std::move(fact)});
}

}  // namespace meshci::driver
